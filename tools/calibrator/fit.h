/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "boards.h"
#include "vision/rectify/view.h"

/* Finds the camera that explains the boards, or says why none can be trusted. */
gboolean fit_camera(const Boards *boards, Fit *fit, GstClRectifiedView *view, GError **error);
