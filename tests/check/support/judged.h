/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Verdicts as an application sees them. */
#pragma once

#include <gst/clinspect/clinspect.h>

#include "support.h"

/* The picture's verdict and reasons, joined by " | ", must match a pattern with * and ?. */
void assert_judged(Rig *rig, const Picture *picture, const gchar *pattern);
