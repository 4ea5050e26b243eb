/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/reference/reference.h"

static GstClProgram *program_of(const GstClReference *self, GstClQueue *queue) {
  return gst_cl_planes_program(queue, "reference/reference.cl", &self->format);
}

static gsize bytes_of_sums(const GstClFormat *format) {
  return gst_cl_learned_bytes(format->width, format->height, gst_cl_format_planes(format));
}

static void begin(GstClReference *self, GstClReferenceState state) {
  self->state = state;
  self->follows = self->has_spread = self->has_band = FALSE;
  self->chroma = (GstClChromaReach){0};
  self->version++;
}

void gst_cl_reference_forget(GstClReference *self) {
  begin(self, GST_CL_REFERENCE_EMPTY);
  self->frames = 0;
}

void gst_cl_reference_clear(GstClReference *self, GstClQueue *queue) {
  GstClFrame *frames[] = {&self->picture,   &self->followed, self->spread,
                          self->spread + 1, self->band,      self->band + 1};
  for (guint i = 0; i < G_N_ELEMENTS(frames); i++)
    gst_cl_frame_release(queue, frames[i]);
  gst_cl_buffer_release(&self->sums);
  gst_cl_buffer_release(&self->levels);
  gst_cl_buffer_release(&self->ages);
  gst_cl_buffer_release(&self->sides);
  gst_cl_reference_forget(self);
}

void gst_cl_reference_keep(GstClReference *self, GstClQueue *queue, const GstClFrame *frame) {
  self->format = frame->format;
  gst_cl_frame_reserve(queue, &self->picture, &self->format);
  gst_cl_launch(program_of(self, queue), "copy", gst_cl_patches_of(queue, &self->format),
                GST_CL_PLANES(frame), GST_CL_PLANES(&self->picture));
  begin(self, GST_CL_REFERENCE_PICTURE);
}

void gst_cl_reference_allow_for_chroma(GstClReference *self, const GstVideoInfo *own,
                                       const GstVideoInfo *stream) {
  gdouble red = 0.299;
  gdouble blue = 0.114;
  if (GST_VIDEO_INFO_IS_YUV(stream))
    gst_video_color_matrix_get_Kr_Kb(stream->colorimetry.matrix, &red, &blue);
  /* A sample covers two pixels, and its filter may reach a third. */
  self->chroma = (GstClChromaReach){own->finfo->w_sub[1] != stream->finfo->w_sub[1] ? 2 : 0,
                                    own->finfo->h_sub[1] != stream->finfo->h_sub[1] ? 2 : 0,
                                    (cl_int)(256 * red + 0.5), (cl_int)(256 * blue + 0.5)};
}

/* Learning */

void gst_cl_reference_learn(GstClReference *self, GstClQueue *queue, const GstClFrame *frame,
                            GstClShifts shifts) {
  const gboolean first = self->state != GST_CL_REFERENCE_LEARNING;
  if (first)
    gst_cl_reference_keep(self, queue, frame);
  gst_cl_buffer_reserve(queue, &self->sums, bytes_of_sums(&self->format));
  gst_cl_launch(program_of(self, queue), "learn", gst_cl_patches_of(queue, &self->format),
                GST_CL_PLANES(frame), GST_CL_SHIFTS(&shifts), GST_CL_BUFFER(&self->sums),
                GST_CL_INT(first));
  self->state = GST_CL_REFERENCE_LEARNING;
  self->frames = first ? 1 : self->frames + 1;
}

void gst_cl_reference_finish(GstClReference *self) {
  begin(self, GST_CL_REFERENCE_LEARNED);
}

/* The buffer is made anew, to be rid of the pinned copy that reading it leaves behind. The second
 * wait frees the old one first. */
gpointer gst_cl_reference_get_sums(GstClReference *self, GstClQueue *queue, GError **error) {
  const gsize bytes = bytes_of_sums(&self->format);
  gconstpointer copy = gst_cl_queue_read(queue, &self->sums, bytes);
  if (!gst_cl_queue_wait(queue, error))
    return NULL;
  g_autofree gpointer sums = g_memdup2(copy, bytes);
  gst_cl_buffer_release(&self->sums);
  if (!gst_cl_queue_wait(queue, error))
    return NULL;
  gst_cl_queue_write(queue, &self->sums, sums, bytes);
  return g_steal_pointer(&sums);
}

void gst_cl_reference_set_sums(GstClReference *self, GstClQueue *queue, const GstClFormat *format,
                               const GstClLearned *learned) {
  self->format = *format;
  self->frames = learned->frames;
  gst_cl_queue_write(queue, &self->sums, learned->sums, bytes_of_sums(format));
  gst_cl_reference_finish(self);
}

/* The band */

static GstClBand reserve_pair(GstClReference *self, GstClQueue *queue, GstClFrame *pair) {
  return (GstClBand){gst_cl_reference_centre(self),
                     gst_cl_frame_reserve(queue, pair, &self->format),
                     gst_cl_frame_reserve(queue, pair + 1, &self->format)};
}

static void make_spread(GstClReference *self, GstClQueue *queue) {
  gst_cl_frame_reserve(queue, &self->picture, &self->format);
  const GstClBand spread = reserve_pair(self, queue, self->spread);
  for (gint i = 0; i < gst_cl_format_planes(&self->format); i++)
    gst_cl_launch(program_of(self, queue), "band", gst_cl_patches_of(queue, &self->format),
                  GST_CL_BUFFER(&self->sums), GST_CL_INT(i), GST_CL_INT(self->frames),
                  GST_CL_INT(self->hundredths), GST_CL_PLANE(&self->picture, i),
                  GST_CL_PLANE(spread.low, i), GST_CL_PLANE(spread.high, i));
}

static void make_chroma_spread(GstClReference *self, GstClQueue *queue) {
  const GstClBand spread = reserve_pair(self, queue, self->spread);
  gst_cl_launch(program_of(self, queue), "chroma_band", gst_cl_patches_of(queue, &self->format),
                GST_CL_PLANES(&self->picture), GST_CL_STRUCT(&self->chroma),
                GST_CL_PLANES(spread.low), GST_CL_PLANES(spread.high));
}

static void carry(GstClReference *self, GstClQueue *queue, gint plane) {
  for (gint side = 0; side < 2; side++)
    gst_cl_launch(program_of(self, queue), "carry", gst_cl_patches_of(queue, &self->format),
                  GST_CL_PLANE(&self->spread[side], plane), GST_CL_PLANE(&self->picture, plane),
                  GST_CL_PLANE(&self->followed, plane), GST_CL_PLANE(&self->band[side], plane));
}

static void widen(GstClReference *self, GstClQueue *queue, const GstClBand *from, gint plane) {
  const GstClFormat *format = &self->format;
  const GstClGrid grid = gst_cl_patches_of(queue, format);
  const GstClBuffer *rows = gst_cl_queue_scratch(queue, 2 * grid.x * queue->tiling.span *
                                                            format->height * (format->bits / 8));
  gst_cl_launch(program_of(self, queue), "widen_rows", grid, GST_CL_PLANE(from->low, plane),
                GST_CL_PLANE(from->high, plane), GST_CL_INT(self->tolerance), GST_CL_BUFFER(rows));
  gst_cl_launch(program_of(self, queue), "widen_columns", grid, GST_CL_PLANE(&self->band[0], plane),
                GST_CL_PLANE(&self->band[1], plane), GST_CL_INT(self->tolerance),
                GST_CL_BUFFER(rows));
}

GstClBand gst_cl_reference_band(GstClReference *self, GstClQueue *queue, gint sigma_hundredths,
                                gint tolerance) {
  if (self->hundredths != sigma_hundredths || self->tolerance != tolerance) {
    self->has_spread &= self->hundredths == sigma_hundredths;
    self->has_band = FALSE;
    self->hundredths = sigma_hundredths;
    self->tolerance = tolerance;
    self->version++;
  }
  const gboolean learned = self->state == GST_CL_REFERENCE_LEARNED;
  const gboolean resampled = self->chroma.across || self->chroma.down;
  if (learned && !self->has_spread)
    make_spread(self, queue);
  if (resampled && !self->has_spread)
    make_chroma_spread(self, queue);
  self->has_spread = TRUE;

  const GstClFrame *centre = gst_cl_reference_centre(self);
  const gboolean spreads = resampled || (learned && sigma_hundredths);
  const gboolean carried = spreads && self->follows;
  const GstClBand narrow = spreads ? (GstClBand){centre, self->spread, self->spread + 1}
                                   : (GstClBand){centre, centre, centre};
  if (!carried && !tolerance)
    return narrow;

  const GstClBand band = reserve_pair(self, queue, self->band);
  for (gint i = 0; !self->has_band && i < gst_cl_format_planes(&self->format); i++) {
    if (carried)
      carry(self, queue, i);
    if (tolerance)
      widen(self, queue, carried ? &band : &narrow, i);
  }
  self->has_band = TRUE;
  return band;
}

const GstClBuffer *gst_cl_reference_sides(GstClReference *self, GstClQueue *queue,
                                          const GstClBand *band) {
  const gsize bytes = sizeof(GstClSideRange) * GST_CL_SIDES * 3;
  if (self->sides_version == self->version)
    return &self->sides;
  self->sides_version = self->version;
  gst_cl_queue_clear(queue, gst_cl_buffer_reserve(queue, &self->sides, bytes), bytes);
  const gint longest = MAX(self->format.width, self->format.height);
  gst_cl_launch(program_of(self, queue), "measure_sides",
                gst_cl_items(gst_cl_div_up(longest, queue->tiling.span), GST_CL_SIDES),
                GST_CL_PLANES(band->low), GST_CL_PLANES(band->high), GST_CL_BUFFER(&self->sides));
  return &self->sides;
}

/* Following */

static void launch_follow(GstClReference *self, GstClQueue *queue, const GstClFrame *frame,
                          const GstClBand *band, GstClShifts shifts, const GstClBuffer *lights,
                          GstClRule rule, GstClFollowing how) {
  /* The centre is an output, so it cannot also stand for an input that is not read. */
  const GstClFrame *low = rule.banded ? band->low : frame;
  const GstClFrame *high = rule.banded ? band->high : frame;
  gst_cl_launch(gst_cl_shifts_program(queue, "reference/follow.cl", &self->format, shifts.tiles),
                "follow", gst_cl_patches_of(queue, &self->format), GST_CL_PLANES(frame),
                GST_CL_PLANES(low), GST_CL_PLANES(high), GST_CL_BUFFER(shifts.buffer),
                GST_CL_BUFFER(lights), GST_CL_STRUCT(&rule), GST_CL_STRUCT(&how),
                GST_CL_BUFFER(&self->levels), GST_CL_BUFFER(&self->ages),
                GST_CL_PLANES(&self->followed));
}

void gst_cl_reference_follow(GstClReference *self, GstClQueue *queue, const GstClFrame *frame,
                             const GstClBand *band, GstClShifts shifts, const GstClBuffer *lights,
                             GstClRule rule, GstClFollowing how) {
  const GstClFormat *format = &self->format;
  if (!self->follows) {
    const gsize pixels = (gsize)GST_ROUND_UP_16(format->width) * format->height;
    gst_cl_buffer_reserve(queue, &self->levels,
                          pixels * gst_cl_format_planes(format) * sizeof(cl_int));
    gst_cl_buffer_reserve(queue, &self->ages, pixels * sizeof(cl_ushort));
    gst_cl_frame_reserve(queue, &self->followed, format);
    launch_follow(self, queue, &self->picture, band, shifts, lights, (GstClRule){0},
                  (GstClFollowing){.first = TRUE});
  }
  rule.banded = band->low != band->high;
  launch_follow(self, queue, frame, band, shifts, lights, rule, how);
  self->follows = TRUE;
  self->has_band = FALSE;
  self->version++;
}
