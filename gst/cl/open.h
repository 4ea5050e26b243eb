/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes a context, finds out what its device can do, and tests that. The self-test needs a queue,
 * which needs a context, so this stands above both. */
#pragma once

#include "cl/context.h"

GstClContext *gst_cl_context_new_for_device(const GstClDevice *device, GError **error);
