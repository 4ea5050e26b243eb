/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Structure fields by name, for code that runs for every detection.
 *
 * Before GStreamer 1.26, each use of a name looks its quark up under a lock that the whole process
 * shares, and many streams then queue for that lock. GST_CL_FIELD() looks a literal up once. */
#pragma once

#include <gst/gst.h>

#if GST_CHECK_VERSION(1, 26, 0)

#define GST_CL_FIELD(name) (name)
#define gst_cl_fields_new gst_structure_new_static_str
#define gst_cl_fields_set gst_structure_set_static_str
#define gst_cl_fields_get gst_structure_get_value

#else

#define GST_CL_FIELD(name)                                                                         \
  __extension__({                                                                                  \
    static gsize quark;                                                                            \
    if (g_once_init_enter(&quark))                                                                 \
      g_once_init_leave(&quark, g_quark_from_static_string(name));                                 \
    (GQuark) quark;                                                                                \
  })
#define gst_cl_fields_new gst_structure_new_id
#define gst_cl_fields_set gst_structure_id_set
#define gst_cl_fields_get gst_structure_id_get_value

#endif
