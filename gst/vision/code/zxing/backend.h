/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What clinspect-zxing needs of zxing-cpp. */
#pragma once

#include "vision/code/formats.h"
#include "vision/code/protocol.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Calls send_code() for each code. It may change the pixels. A picture that the library fails on
 * has no code. */
void read_codes(const GstClCodeRequest *request, uint8_t *pixels);

void send_code(const GstClCodeAnswer *answer, const char *text);

#ifdef __cplusplus
}
#endif
