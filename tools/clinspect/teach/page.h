/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The page of clinspect check: one HTML file that needs no other, and runs no script. */
#pragma once

#include "job/evaluation.h"

GString *page_compose(const GstClEvaluation *evaluation, guint unreadable);

/* Whether nothing of the user's would be lost: there is no file, an empty one, or such a page. */
gboolean page_may_replace(const gchar *path);
