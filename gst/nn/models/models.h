/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* To add a network, define it in a file beside this one, and list it here. */
#pragma once

#include "nn/graph.h"

extern const GstClArchitecture gst_cl_resnet18, gst_cl_dinov2, gst_cl_dinov2_with_registers;

/* A file is taken for the first that recognises it. */
#define GST_CL_ARCHITECTURES &gst_cl_resnet18, &gst_cl_dinov2_with_registers, &gst_cl_dinov2

#define GST_CL_NETWORK_ADVICE                                                                      \
  "Use an ImageNet ResNet-18 or a DINOv2-small, such as model.safetensors of "                     \
  "microsoft/resnet-18 or of facebook/dinov2-with-registers-small."
