/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "cli.h"

ExitStatus setup_main(gchar **argv, GError **error);
