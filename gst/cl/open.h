/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes a context with its dispatcher, and finds out what its device can do. */
#pragma once

#include "cl/context.h"

GstClContext *gst_cl_context_new_for_device(const GstClDevice *device, GError **error);
