/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns frames into pictures for the page. */
#pragma once

#include <gst/gst.h>
#include <json-glib/json-glib.h>

/* All zeros at the start. */
typedef struct {
  gint shift; /* from the levels of the brightest 16-bit frame so far to 8 bits */
} Display;

/* Sets "picture", a JPEG in a data URL, whose sides are at most `longest`; the frame's "width" and
 * "height"; and "step", the frame's levels for one of the picture's. */
gboolean display_show(Display *self, GstSample *frame, gint longest, JsonObject *answer,
                      GError **error);
