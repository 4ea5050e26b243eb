/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The build defines ELEMENTS as a list of ELEMENT(name), for each element that it includes. */
#include "cl/error.h"
#include "element-list.h"
#include "results/result.h"

#define ELEMENT GST_ELEMENT_REGISTER_DECLARE
ELEMENTS
#undef ELEMENT

gboolean gst_cl_register_elements(GstPlugin *plugin) {
  gst_cl_debug_init();
  gst_cl_result_register_meta();

  gboolean registered = TRUE;
#define ELEMENT(name) registered &= GST_ELEMENT_REGISTER(name, plugin);
  ELEMENTS
  return registered;
}
