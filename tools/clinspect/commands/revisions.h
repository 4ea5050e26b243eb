/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The commands with which a job is corrected, beside teach --update. */
#pragma once

#include "cli.h"

ExitStatus label_main(gchar **argv, GError **error);
ExitStatus revert_main(gchar **argv, GError **error);
