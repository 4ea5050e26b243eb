/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an element can find out about the elements before it. */
#pragma once

#include "sources/upstream.h"

/* Whether an element upstream of this sink pad makes levels of its own, as those of a map are. One
 * that only moves the camera's pixels does not. */
gboolean gst_cl_pad_has_computed_levels(GstPad *pad);
