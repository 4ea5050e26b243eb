/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "outlets/status.h"

/* The line's state in Prometheus's text format. */
gchar *metrics_format(const Snapshot *now);
