/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Older versions of zxing-cpp find one Data Matrix in a picture, and version 1.4 only one that
 * crosses the middle row or column. So they are shown windows whose middle rows cross whatever has
 * contrast. */
#pragma once

#include "vision/code/protocol.h"

#ifdef __cplusplus
extern "C" {
#endif

#define MOST_WINDOWS 4096

/* It may reach above and below the picture. */
typedef struct {
  int x, y, width, height;
} Window;

/* Returns their number. The first is the whole picture. */
int choose_windows(const GstClCodeRequest *request, const uint8_t *pixels, Window *windows);

void copy_window(const GstClCodeRequest *request, const uint8_t *pixels, const Window *window,
                 uint8_t *copy);

#ifdef __cplusplus
}
#endif
