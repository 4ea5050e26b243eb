/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Properties that clnovelty and clclassify have in common. */
#pragma once

#include "base/transform.h"

static inline GParamSpec *gst_cl_network_depth_param(void) {
  return g_param_spec_int("bit-depth", "Bit depth",
                          "Bits in use in 16-bit frames: with 12, white is 4095", 8, 16, 16,
                          GST_CL_LIVE);
}

static inline GParamSpec *gst_cl_network_halves_param(void) {
  return g_param_spec_boolean("half-precision", "Half precision",
                              "Use the matrix units of NVIDIA GPUs from Ampere on", TRUE,
                              GST_CL_AT_START);
}
