/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The limits that a taught job gets. Arrays hold doubles, one for each picture. */
#pragma once

#include <glib.h>

/* clminmax's figures. */
typedef struct {
  gdouble mean, stddev, sharpness, clipped, max;
} Health;

/* Returns rules for clminmax's `expect` that the good pictures meet with room to spare, and that a
 * dead lamp, glare or a lens out of focus do not. Returns NULL if the pictures show nothing. */
gchar *limits_on_health(const GArray *healths);

/* Returns the threshold with the fewest false rejects and misses, as shares of their kinds. */
gint limit_between(const GArray *good_scores, const GArray *bad_scores);
