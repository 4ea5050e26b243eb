/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <glib.h>

/* What a reason has in common with others of its kind: it loses the position, the sizes and the
 * values of its part. So "bore: diameter is 4.47, expected 4.35..4.45" becomes "bore: diameter is
 * too high, expected 4.35..4.45". */
gchar *reason_get_kind(const gchar *reason);
