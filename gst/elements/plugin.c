/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The elements live in the library, so that they and an application share one set of types. */
#include "clinspect/clinspect.h"

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, clinspect,
                  "Live video inspection on OpenCL", gst_cl_register_elements, VERSION, "LGPL",
                  PACKAGE, PACKAGE)
