/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Made-up parts, for the tests of clabsdiff. */
#pragma once

#include "support.h"

/* Overlapping rectangles of grey levels from a fifth to nine tenths of white. */
Picture *part_new(GRand *random, gint width, gint height, gint bits);

/* Moved right and down, with the border replicated. */
Picture *part_moved(const Picture *part, gint right, gint down);

/* A clabsdiff that reads `good` from a file, with further `settings` as in a launch line. */
Rig *rig_with_reference(const Picture *good, const gchar *settings);

/* Pushes a picture, whose result must have that status and count. */
#define assert_result(rig, picture, status, count)                                                 \
  G_STMT_START {                                                                                   \
    g_autoptr(GstBuffer) judged = rig_process(rig, picture);                                       \
    fail_unless_equals_string(gst_structure_get_string(result_of(judged, 0), "status"), status);   \
    assert_number(result_of(judged, 0), "count", count);                                           \
  }                                                                                                \
  G_STMT_END

/* A camera's view of it: times a gain, plus an offset and Gaussian noise, and clipped. */
Picture *part_seen(GRand *random, const Picture *part, gdouble gain, gint offset, gdouble noise);

/* Pushes a picture, and returns the frame's verdict: "pass", "fail" or "unknown". */
const gchar *rig_judge(Rig *rig, const Picture *picture);
