/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/elements.h"

#include "cl/error.h"
#include "inspect/result.h"

gboolean gst_cl_register_elements(GstPlugin *plugin) {
  gst_cl_debug_init();
  gst_cl_result_register_meta();

  gboolean registered = TRUE;
  registered &= GST_ELEMENT_REGISTER(clabsdiff, plugin);
  registered &= GST_ELEMENT_REGISTER(clanomaly, plugin);
  registered &= GST_ELEMENT_REGISTER(clhogdetect, plugin);
  registered &= GST_ELEMENT_REGISTER(clminmax, plugin);
#ifdef HAVE_CAIRO
  registered &= GST_ELEMENT_REGISTER(cloverlay, plugin);
#endif
  registered &= GST_ELEMENT_REGISTER(clreport, plugin);
  registered &= GST_ELEMENT_REGISTER(clsobel, plugin);
  registered &= GST_ELEMENT_REGISTER(clthreshold, plugin);
  return registered;
}
