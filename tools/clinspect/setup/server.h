/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "setup/actions.h"

/* Prints the page's address, and does what it asks on this thread, until Ctrl+C. */
gboolean setup_serve(Setup *setup, guint port, GError **error);
