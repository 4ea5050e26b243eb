/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "cli.h"

/* Becomes the program clinspect-calibrate, and so returns only if that is missing. */
ExitStatus calibrate_main(gchar **argv, GError **error);
