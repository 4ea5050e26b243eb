/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The page of clinspect check: one HTML file that needs no other, and runs no script. */
#pragma once

#include "teach/trial.h"

GString *page_compose(const Trial *trial);

/* Such as "False rejects: 1 of 12 good parts (8.3%)". */
gchar *page_summarise(const Trial *trial, gboolean bad);
