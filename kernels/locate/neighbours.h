/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/spans.h"

/* The `count` values from `pointer` on. PoCL's vload would read them one at a time. */
#if SERIAL
#define SIDE_BY_SIDE(type, count, pointer)                                                         \
  (((global const struct __attribute__((packed)) { JOIN(type, count) vector; } *)(pointer))->vector)
#else
#define SIDE_BY_SIDE(type, count, pointer) JOIN(vload, count)(0, pointer)
#endif
