/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* While noise changes most probes in every frame, they alone tell a repeat. Otherwise, as when the
 * background is saturated, the whole frame is hashed. */
#include "vision/health/frozen.h"

#include <string.h>

#define PROBE_BYTES 128
#define NOISY_FRAMES 2
#define NOISY_KEYFRAMES 8
#define KEYFRAME_REPEATS 2 /* webcams send a picture twice to keep their rate in dim light */

static guint64 mix(guint64 hash, guint64 word) {
  hash = (hash ^ word) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15);
  return hash ^ hash >> 32;
}

/* Four independent hashes keep up with the memory. */
static guint64 hash_bytes(guint64 hash, const guint8 *bytes, gsize size) {
  guint64 parts[4] = {0}, words[4];
  for (; size >= sizeof words; size -= sizeof words, bytes += sizeof words) {
    memcpy(words, bytes, sizeof words);
    for (gint i = 0; i < 4; i++)
      parts[i] = mix(parts[i], words[i]);
  }
  for (gsize i = 0; i < size; i++)
    hash = mix(hash, bytes[i]);
  for (gint i = 0; i < 4; i++)
    hash = mix(hash, parts[i]);
  return hash;
}

/* The plane of a component. The layouts that have no pixel stride are read with their padding. */
typedef struct {
  const guint8 *data;
  gssize stride;
  gsize row_bytes;
  gint rows;
} Plane;

static Plane plane_of(const GstVideoFrame *frame, guint component) {
  const guint plane = GST_VIDEO_FRAME_COMP_PLANE(frame, component);
  const gsize width = GST_VIDEO_FRAME_COMP_WIDTH(frame, component);
  const gsize bytes = width * GST_VIDEO_FRAME_COMP_PSTRIDE(frame, component);
  const gssize stride = GST_VIDEO_FORMAT_INFO_IS_TILED(frame->info.finfo)
                            ? (gssize)bytes
                            : GST_VIDEO_FRAME_PLANE_STRIDE(frame, plane);
  return (Plane){frame->data[plane], stride, bytes ? bytes : (gsize)ABS(stride),
                 GST_VIDEO_FRAME_COMP_HEIGHT(frame, component)};
}

static guint64 hash_frame(const GstVideoFrame *frame) {
  guint64 hash = 0;
  guint done = 0;
  for (guint i = 0; i < GST_VIDEO_FRAME_N_COMPONENTS(frame); i++) {
    const guint bit = 1u << GST_VIDEO_FRAME_COMP_PLANE(frame, i);
    const Plane plane = plane_of(frame, i);
    for (gint y = 0; !(done & bit) && y < plane.rows; y++)
      hash = hash_bytes(hash, plane.data + y * plane.stride, plane.row_bytes);
    done |= bit;
  }
  return hash;
}

static gint update_probes(GstClFrozen *self, const GstVideoFrame *frame) {
  const Plane plane = plane_of(frame, 0);
  const gsize size = MIN(plane.row_bytes, PROBE_BYTES);
  gint changed = 0;
  for (gint i = 0; i < GST_CL_FROZEN_PROBES; i++) {
    const gssize y = (gssize)plane.rows * (2 * i + 1) / (2 * GST_CL_FROZEN_PROBES);
    const gsize x = (plane.row_bytes - size) * (i % 4) / 3;
    const guint64 hash = hash_bytes(0, plane.data + y * plane.stride + x, size);
    changed += hash != self->probes[i];
    self->probes[i] = hash;
  }
  return changed;
}

gboolean gst_cl_frozen_test(GstClFrozen *self, const GstVideoFrame *frame) {
  const GstClFrozen before = *self;
  const gint changed = update_probes(self, frame);
  const gboolean noisy = before.has_previous && changed >= GST_CL_FROZEN_PROBES / 2;
  self->has_previous = TRUE;
  self->noisy_frames = noisy ? MIN(before.noisy_frames + 1, NOISY_KEYFRAMES) : 0;
  self->has_shown_noise |= self->noisy_frames == NOISY_KEYFRAMES;
  self->has_whole = self->noisy_frames < NOISY_FRAMES;
  if (self->has_whole)
    self->whole = hash_frame(frame);
  const gboolean repeated =
      before.has_previous && !changed && (!before.has_whole || before.whole == self->whole);
  self->repeats = repeated ? MIN(before.repeats + 1, KEYFRAME_REPEATS) : 0;
  return repeated;
}

gboolean gst_cl_frozen_keyframes(const GstClFrozen *self) {
  return self->has_shown_noise && self->repeats == KEYFRAME_REPEATS;
}
