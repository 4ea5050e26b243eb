/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clinspect teach --update. */
#pragma once

#include "cli.h"

/* `good` and `bad` are inputs, and `run` is a run's folder. Any of them may be NULL. */
ExitStatus update_job(const gchar *job, const gchar *good, const gchar *bad, const gchar *run,
                      GError **error);
