/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/gst.h>

GST_ELEMENT_REGISTER_DECLARE(clanomaly)
GST_ELEMENT_REGISTER_DECLARE(clhogdetect)
GST_ELEMENT_REGISTER_DECLARE(cloverlay)
GST_ELEMENT_REGISTER_DECLARE(clreport)
GST_ELEMENT_REGISTER_DECLARE(clsobel)
GST_ELEMENT_REGISTER_DECLARE(clthreshold)

/* Registers every element, without touching OpenCL. `plugin` is NULL in an application. */
__attribute__((visibility("default"))) gboolean gst_cl_register_elements(GstPlugin *plugin);
