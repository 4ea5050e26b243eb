/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clkernel. The user's file follows this one, and then a clkernel_map() that calls its map(). An
 * item calls that for each pixel of ROWS spans. The user's names share a scope with ours, so this
 * file's own have a prefix. */
#include "regions/stage.h"

/* A frame as one argument, so that users can pass it to functions of their own. */
#if IMAGES
#define Frame read_only image2d_t
#define CLKERNEL_FRAME(name) name

INLINE float pixel(Frame frame, int x, int y) {
  return load_pixel(frame, (int4)0, x, y);
}
#else
typedef struct {
  global const PIXEL *pixels;
  int4 size;
} Frame;
#define CLKERNEL_FRAME(name) ((Frame){name, name##_size})

INLINE float pixel(Frame frame, int x, int y) {
  return load_pixel(frame.pixels, frame.size, x, y);
}
#endif

/* The host defines the size, since Mesa 25.0 crashes on get_image_dim(). */
INLINE int2 frame_size(Frame frame) {
  return (int2)(CLKERNEL_WIDTH, CLKERNEL_HEIGHT);
}

float clkernel_map(Frame frame, int x, int y, float4 parameters);

/* What is not a number, such as 0 / 0 on a black frame, is flagged under either polarity. */
kernel void clkernel(INPUT(in), STAGE_PARAMETERS(stage), float4 parameters) {
  const float worst = stage.polarity == GST_CL_POLARITY_DARK ? -WHITE : WHITE;
  FOR_EACH_SPAN (x, y, in_size) {
    float values[SPAN];
    for (int i = 0; i < SPAN; i++)
      values[i] = clkernel_map(CLKERNEL_FRAME(in), min(x + i, in_size.x - 1), y, parameters);
    const VECTOR(float) exact = VLOAD(0, values);
    const VECTOR(float) bounded = clamp(exact, (VECTOR(float))(-WHITE), (VECTOR(float))WHITE);
    emit(STAGE(stage), x, y, load(FRAME(in), x, y),
         CONVERT(int)(rint(select(bounded, (VECTOR(float))worst, isnan(exact)))));
  }
}

/* Each of these would make a map of whatever a register holds. */
#ifdef __clang__
#pragma clang diagnostic error "-Wreturn-type"
#pragma clang diagnostic error "-Wuninitialized"
#pragma clang diagnostic error "-Wimplicit-function-declaration"
#endif
