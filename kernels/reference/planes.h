/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames of one plane or three, as the host's PLANES says. Such a frame is always four parameters,
 * and one plane is passed three times. `plane` is a constant once FOR_EACH_PLANE is unrolled. */
#include "common/pixels.h"

#if IMAGES
#define READ_PLANE read_only image2d_t
#define WRITE_PLANE write_only image2d_t
#else
#define READ_PLANE global const PIXEL *RESTRICT
#define WRITE_PLANE global PIXEL *RESTRICT
#endif

#define INPUTS(name) READ_PLANE name##_0, READ_PLANE name##_1, READ_PLANE name##_2, int4 name##_size
#define OUTPUTS(name)                                                                              \
  WRITE_PLANE name##_0, WRITE_PLANE name##_1, WRITE_PLANE name##_2, int4 name##_size
#define FRAMES(name) name##_0, name##_1, name##_2, name##_size

#define FOR_EACH_PLANE(plane) _Pragma("unroll") for (int plane = 0; plane < PLANES; plane++)

INLINE span load_plane(INPUTS(frame), int plane, int x, int y) {
  if (PLANES == 1 || plane == 0)
    return load(frame_0, frame_size, x, y);
  return plane == 1 ? load(frame_1, frame_size, x, y) : load(frame_2, frame_size, x, y);
}

INLINE void store_plane(OUTPUTS(frame), int plane, int x, int y, span values) {
  if (PLANES == 1 || plane == 0)
    store(frame_0, frame_size, x, y, values);
  else if (plane == 1)
    store(frame_1, frame_size, x, y, values);
  else
    store(frame_2, frame_size, x, y, values);
}

/* BT.601 luma. */
INLINE span grey_of(const span *planes) {
  return PLANES == 1
             ? planes[0]
             : (77 * planes[0] + 150 * planes[1 % PLANES] + 29 * planes[2 % PLANES] + 128) >> 8;
}

INLINE span load_grey(INPUTS(frame), int x, int y) {
  span planes[PLANES];
  FOR_EACH_PLANE(plane)
  planes[plane] = load_plane(FRAMES(frame), plane, x, y);
  return grey_of(planes);
}
