/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/novelty/learner.h"

#include "vision/novelty/batch.h"
#include "vision/novelty/geometry.h"

/* A batch has at least so many frames, and beyond that no more than fit in BATCH_BYTES. */
#define LEAST_BATCH 8
#define BATCH_BYTES (1 << 30)
#define BLANK_SCORE 1000.0

struct GstClLearner {
  GstClLearning learning;
  gfloat *coverage;
  GstClProgressFunc progress;
  gpointer data;

  /* The batch that is being collected. */
  gint count, capacity;
  gint learned; /* frames before it */
  GstClCrop crops[GST_CL_MAX_BATCH];
  GstClFrame frames[GST_CL_MAX_BATCH];
  GstClBuffer masks[GST_CL_MAX_BATCH];
};

static gboolean report_progress(gpointer data, GError **error) {
  const GstClLearner *self = data;
  const GstClWork *work = &self->learning.work;
  const gdouble share = work->done / MAX(work->planned, work->done);
  if (!self->progress || self->progress(self->learned + share * self->count, self->data))
    return TRUE;
  g_set_error(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, "Learning was interrupted.");
  return FALSE;
}

/* Where a fair batch's features can be kept, that saves running the networks again. */
static gint choose_capacity(const GstClLearning *learning) {
  const GstClGeometry *geometry = &learning->taught.header.geometry;
  const gint64 bytes = (gint64)geometry->frame_width * geometry->frame_height * geometry->planes;
  gint64 capacity = MIN(BATCH_BYTES / bytes, GST_CL_MAX_BATCH);
  for (gint i = 0; i < learning->taught.header.networks; i++) {
    const GstClTiler *tiler = &learning->branches[i].tiler;
    const gint64 kept = GST_CL_MAX_KEPT_ROWS / ((gint64)tiler->tiles * tiler->patches);
    capacity = kept >= GST_CL_MAX_BATCH / 2 ? MIN(capacity, kept) : capacity;
  }
  return (gint)MAX(capacity, LEAST_BATCH);
}

GstClLearner *gst_cl_learner_new(const GstClMath *like, const GstClTaught *plan, gint size,
                                 const GstClArea *area, GstClProgressFunc progress, gpointer data,
                                 GError **error) {
  GstClQueue *queue = gst_cl_queue_new(like->queue->context, like->queue->storage, 1, error);
  if (!queue)
    return NULL;
  g_autoptr(GstClLearner) self = g_new0(GstClLearner, 1);
  GstClLearning *learning = &self->learning;
  GstClTaught *taught = &learning->taught;
  self->progress = progress;
  self->data = data;
  learning->math = (GstClMath){queue, like->halves};
  learning->work = (GstClWork){.report = report_progress, .data = self};
  learning->examples = g_array_new(FALSE, TRUE, sizeof(GstClExample));

  taught->header = plan->header;
  for (gint i = 0; i < taught->header.networks; i++)
    taught->networks[i] = gst_cl_network_ref(&plan->networks[i]);
  gst_cl_taught_lay_out(taught, size);
  taught->coverage = self->coverage = gst_cl_geometry_coverage(&taught->header.geometry, area);
  for (gint i = 0; i < taught->header.networks; i++)
    gst_cl_branch_init(&learning->branches[i], &learning->math, taught, i, &learning->work);
  self->capacity = choose_capacity(learning);
  return gst_cl_queue_wait(queue, error) ? g_steal_pointer(&self) : NULL;
}

void gst_cl_learner_free(GstClLearner *self) {
  GstClLearning *learning = &self->learning;
  gst_cl_queue_wait(learning->math.queue, NULL);
  for (gint i = 0; i < GST_CL_MAX_NETWORKS; i++)
    gst_cl_branch_release(&learning->branches[i]);
  for (gint i = 0; i < GST_CL_MAX_BATCH; i++) {
    gst_cl_frame_release(learning->math.queue, &self->frames[i]);
    gst_cl_buffer_release(&self->masks[i]);
  }
  gst_cl_queue_free(learning->math.queue);
  gst_cl_taught_clear(&learning->taught);
  g_array_unref(learning->examples);
  g_free(self->coverage);
  g_free(self);
}

const GstClTaught *gst_cl_learner_get_draft(const GstClLearner *self) {
  return &self->learning.taught;
}

gint gst_cl_learner_get_frames(const GstClLearner *self) {
  return self->learned + self->count;
}

/* Mirrored copies are worth their time only where there are few frames. */
static gboolean end_batch(GstClLearner *self, gboolean is_last, GError **error) {
  const gboolean learned = gst_cl_learn_batch(&self->learning, self->crops, self->count,
                                              is_last && self->learned == 0, error);
  self->learned += self->count;
  self->count = 0;
  return learned;
}

gboolean gst_cl_learner_add(GstClLearner *self, const GstClCrop *roi, const GstClArea *area,
                            GError **error) {
  GstClQueue *queue = self->learning.math.queue;
  const GstClFormat *format = &roi->frame->format;
  GstClCrop *crop = &self->crops[self->count];
  *crop = *roi;
  crop->queue = queue;
  crop->frame = gst_cl_frame_reserve(queue, &self->frames[self->count], format);
  if (roi->mask) {
    crop->mask = &self->masks[self->count];
    gst_cl_queue_write(queue, &self->masks[self->count], area->bits, gst_cl_plane_bytes(format));
  }
  if (!gst_cl_queue_wait(queue, error))
    return FALSE;
  for (gint i = 0; i < gst_cl_format_planes(format); i++)
    gst_cl_launch(gst_cl_program(roi->queue, "novelty/copy.cl", format, NULL), "copy",
                  gst_cl_patches_of(roi->queue, format), GST_CL_PLANE(roi->frame, i),
                  GST_CL_PLANE(crop->frame, i));
  return gst_cl_queue_wait(roi->queue, error) &&
         (++self->count < self->capacity || end_batch(self, FALSE, error));
}

static void fill_report(const GstClLearning *learning, GstStructure *report) {
  const GstClTaughtHeader *header = &learning->taught.header;
  const gboolean has_scores = gst_cl_examples_count_parts(learning->examples) >= GST_CL_LEAST_PARTS;
  GValue scores = G_VALUE_INIT, outliers = G_VALUE_INIT;
  g_value_init(&scores, GST_TYPE_ARRAY);
  g_value_init(&outliers, GST_TYPE_ARRAY);
  for (guint i = 0; i < learning->examples->len; i++) {
    const GstClExample *example = &g_array_index(learning->examples, GstClExample, i);
    const gdouble value = example->scored && has_scores
                              ? gst_cl_example_score(example, &header->limits, header->networks)
                              : BLANK_SCORE * example->left_out;
    GValue score = G_VALUE_INIT, index = G_VALUE_INIT;
    g_value_set_double(g_value_init(&score, G_TYPE_DOUBLE), value);
    gst_value_array_append_value(&scores, &score);
    g_value_set_int(g_value_init(&index, G_TYPE_INT), (gint)i);
    if (example->left_out && value > 100)
      gst_value_array_append_value(&outliers, &index);
  }
  g_autofree gchar *networks = g_strjoin(
      " and ", learning->taught.networks[0].architecture->family,
      header->networks > 1 ? learning->taught.networks[1].architecture->family : NULL, NULL);
  gst_structure_set(report, "networks", G_TYPE_STRING, networks, "frames", G_TYPE_INT,
                    header->frames, "parts", G_TYPE_INT, learning->parts, "mirrors", G_TYPE_INT,
                    learning->mirrors, "still", G_TYPE_BOOLEAN, header->still, NULL);
  gst_structure_take_value(report, "scores", &scores);
  gst_structure_take_value(report, "outliers", &outliers);
}

static gboolean check_frames(const GstClLearner *self, GError **error) {
  const GstClLearning *learning = &self->learning;
  gboolean gives_zeros = FALSE;
  for (gint i = 0; i < learning->taught.header.networks; i++)
    gives_zeros |= learning->branches[i].least_distance < 1e-5F;
  if (self->learned < GST_CL_LEAST_PARTS)
    g_set_error(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
                "Only %d frames came to learn from. It takes at least %d, and 32 are better.",
                self->learned, GST_CL_LEAST_PARTS);
  else if (self->learned - learning->blank < GST_CL_LEAST_PARTS)
    g_set_error(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
                "Nearly all of the %d frames to learn from are black or white. Check the light, "
                "the lens, and \"bit-depth\".",
                self->learned);
  else if (gives_zeros)
    g_set_error(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
                "The network gives only zeros, so no part could fail. Use trained weights.");
  else
    return TRUE;
  return FALSE;
}

gboolean gst_cl_learner_finish(GstClLearner *self, GstClTaught *taught, GstStructure *report,
                               GError **error) {
  if ((self->count && !end_batch(self, TRUE, error)) || !check_frames(self, error))
    return FALSE;
  GstClLearning *learning = &self->learning;
  GstClTaught *draft = &learning->taught;
  GstClTaughtHeader *header = &draft->header;
  for (gint i = 0; i < header->networks; i++) {
    GstClBranch *branch = &learning->branches[i];
    GstClBankRows *bank = &branch->bank.earlier;
    header->shapes[i].bank_rows = bank->count;
    draft->banks[i] = gst_cl_queue_read(learning->math.queue, &bank->floats,
                                        sizeof(gfloat) * GST_CL_FEATURES * bank->count);
    draft->descriptors[i] = branch->descriptors;
  }
  if (!gst_cl_queue_wait(learning->math.queue, error))
    return FALSE;

  header->descriptors = learning->branches[0].known;
  header->frames = self->learned;
  header->colourless = !learning->has_colour;
  /* With fewer still frames, the others hold the limit up. */
  header->still = 4 * learning->still >= 3 * (self->learned - learning->blank) ||
                  gst_cl_examples_count_parts(learning->examples) < GST_CL_LEAST_PARTS;
  fill_report(learning, report);
  return gst_cl_taught_serialize(draft, taught, error);
}
