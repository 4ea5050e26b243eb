/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/code/search.h"

#include <math.h>

#include "cl/error.h"

#define GST_CAT_DEFAULT gst_cl_debug

/* The first pictures get this long whatever the timeout, and later ones this much beyond it. */
#define FIRST_PATIENCE (10 * G_TIME_SPAN_SECOND)
#define LATER_PATIENCE (100 * G_TIME_SPAN_MILLISECOND)

/* With enough codes, so many more attempts are spent on a barcode that is not yet certain. */
#define MOST_TO_SETTLE 12
#define MOST_REMEMBERED 6
#define LONG_SEARCH 16 /* attempts */

void gst_cl_code_search_configure(GstClCodeSearch *self, GstVideoRectangle area, guint32 formats) {
  if (self->preparations && formats == self->formats && !memcmp(&area, &self->area, sizeof area))
    return;
  g_clear_pointer(&self->preparations, g_array_unref);
  self->preparations = gst_cl_preparations_new(area, formats);
  self->area = area;
  self->formats = formats;
  self->remembered = 1;
}

void gst_cl_code_search_warm_up(GstClCodeSearch *self, GstClQueue *queue, const GstClFrame *frame) {
  const gdouble scale = g_array_index(self->preparations, GstClPreparation, 0).scale;
  self->preparer.resize = (GstClResize){0};
  gst_cl_prepare(&self->preparer, queue, frame, self->area,
                 &(GstClPreparation){scale, 0, GST_CL_CODE_BLUR, 0, FALSE, TRUE});
}

/* Weighing the reads */

static GstClDecoded *code_at(const GArray *codes, guint index) {
  return &g_array_index(codes, GstClDecoded, index);
}

static gboolean is_barcode(const GstClDecoded *code) {
  return !(GST_CL_MATRIX_CODES >> code->format & 1);
}

static double complex centre_of(const GstClDecoded *code) {
  return (code->corners[0] + code->corners[1] + code->corners[2] + code->corners[3]) / 4;
}

static gdouble height_of(const GstClDecoded *code) {
  return cabs(code->corners[3] - code->corners[0]);
}

/* A barcode's corners enclose only the rows that were read, which may be any of them. So two reads
 * are taken for one code if there are at most `gap` of its lengths between their rows. */
static gboolean is_same_spot(const GstClDecoded *a, const GstClDecoded *b, gdouble gap) {
  const double complex along = a->corners[1] - a->corners[0];
  const double complex apart = (centre_of(b) - centre_of(a)) / along;
  const gdouble heights = (height_of(a) + height_of(b)) / 2 / cabs(along);
  return fabs(creal(apart)) < 0.5 &&
         fabs(cimag(apart)) <= (is_barcode(a) && is_barcode(b) ? heights + gap : heights / 2);
}

/* A barcode has only a check digit, which one misreading in ten gets past. So it must be read
 * twice, more often if many preparations failed on it, and far more often than any other text
 * there. */
static gboolean is_certain(const GArray *tallied, const GstClDecoded *code) {
  gint rivals = 0;
  for (guint i = 0; i < tallied->len; i++) {
    const GstClDecoded *other = code_at(tallied, i);
    if (other != code && is_barcode(other) && is_same_spot(code, other, 0.02))
      rivals += other->reads;
  }
  return !is_barcode(code) || code->reads >= (code->attempt >= LONG_SEARCH ? 3 : 2) + 3 * rivals;
}

static GstClDecoded *find_same(const GArray *tallied, const GstClDecoded *read) {
  for (guint i = 0; i < tallied->len; i++) {
    GstClDecoded *known = code_at(tallied, i);
    if (known->format == read->format && g_str_equal(known->text, read->text) &&
        is_same_spot(known, read, 0.5))
      return known;
  }
  return NULL;
}

/* Returns whether the attempt was of use: it read a code that was new, or not yet certain. */
static gboolean tally(GArray *tallied, GArray *reads, guint attempt) {
  gboolean useful = FALSE;
  for (guint i = 0; i < reads->len; i++) {
    GstClDecoded *read = code_at(reads, i), *known = find_same(tallied, read);
    useful |= !known || !is_certain(tallied, known);
    if (known) {
      known->reads += known->attempt != attempt;
      known->attempt = attempt;
    } else {
      read->attempt = attempt;
      g_array_append_vals(tallied, read, 1);
      read->text = NULL;
    }
  }
  return useful;
}

static guint count_certain(const GArray *tallied) {
  guint count = 0;
  for (guint i = 0; i < tallied->len; i++)
    count += is_certain(tallied, code_at(tallied, i));
  return count;
}

static gint top_first(gconstpointer first, gconstpointer second) {
  const double complex apart = centre_of(first) - centre_of(second);
  const gdouble order = cimag(apart) != 0 ? cimag(apart) : creal(apart);
  return (order > 0) - (order < 0);
}

/* Searching */

static gboolean attempt(GstClCodeSearch *self, GstClQueue *queue, const GstClFrame *frame,
                        const GstClPreparation *preparation, gint64 patience, GArray *reads,
                        GError **error) {
  GstClPreparer *preparer = &self->preparer;
  const guint8 *pixels = gst_cl_prepare(preparer, queue, frame, self->area, preparation);
  if (!gst_cl_queue_wait(queue, error) || !gst_cl_decoder_start(&self->decoder, error))
    return FALSE;
  gst_cl_decoder_read(&self->decoder,
                      &(GstClCodeRequest){preparer->width, preparer->height, preparation->formats},
                      pixels, patience, reads);
  for (guint i = 0; i < 4 * reads->len; i++) {
    double complex *corner = &code_at(reads, i / 4)->corners[i % 4];
    *corner = gst_cl_preparer_to_frame(preparer, *corner);
  }
  GST_LOG("scale %.2f, angle %.0f, filter %d of radius %d%s: %u codes, %s", preparation->scale,
          preparation->angle, preparation->filter, preparation->radius,
          preparation->invert ? ", inverted" : "", reads->len,
          reads->len ? code_at(reads, 0)->text : "");
  return TRUE;
}

/* The others go back to their usual order, so that those that once worked by chance do not stay in
 * front. */
static void remember(GstClCodeSearch *self, const GArray *useful) {
  g_autoptr(GArray) usual = gst_cl_preparations_new(self->area, self->formats);
  g_array_append_vals(g_array_set_size(self->preparations, 0), useful->data, useful->len);
  self->remembered = useful->len;
  for (guint i = 0; i < usual->len; i++) {
    const GstClPreparation *next = &g_array_index(usual, GstClPreparation, i);
    gboolean listed = FALSE;
    for (guint j = 0; j < useful->len; j++)
      listed |= next->rank == g_array_index(useful, GstClPreparation, j).rank;
    if (!listed)
      g_array_append_vals(self->preparations, next, 1);
  }
}

gboolean gst_cl_code_search_run(GstClCodeSearch *self, GstClQueue *queue, const GstClFrame *frame,
                                guint wanted, gint64 timeout, GstClCodesFound *found,
                                GError **error) {
  g_autoptr(GArray) tallied = gst_cl_codes_new();
  g_autoptr(GArray) useful = g_array_new(FALSE, FALSE, sizeof(GstClPreparation));
  gint64 deadline = G_MAXINT64;
  guint done = 0, unsettled = 0;
  self->preparer.resize = (GstClResize){0};
  *found = (GstClCodesFound){0};
  for (; done < self->preparations->len; done++) {
    const gint64 now = g_get_monotonic_time();
    const guint certain = count_certain(tallied);
    if (done == self->remembered)
      deadline = now + timeout;
    if (done >= self->remembered && certain >= wanted &&
        (certain == tallied->len || unsettled++ == MOST_TO_SETTLE))
      break;
    if ((found->timed_out = now >= deadline))
      break;

    const GstClPreparation *next = &g_array_index(self->preparations, GstClPreparation, done);
    g_autoptr(GArray) reads = gst_cl_codes_new();
    if (!attempt(self, queue, frame, next,
                 done < self->remembered ? FIRST_PATIENCE : deadline - now + LATER_PATIENCE, reads,
                 error))
      return FALSE;
    found->has_answer |= self->decoder.pid != 0;
    if (tally(tallied, reads, done) && useful->len < MOST_REMEMBERED)
      g_array_append_vals(useful, next, 1);
  }

  found->attempts = done;
  found->codes = gst_cl_codes_new();
  for (guint i = 0; i < tallied->len; i++) {
    GstClDecoded code = *code_at(tallied, i);
    if (!is_certain(tallied, code_at(tallied, i)))
      continue;
    code.text = g_strdup(code.text);
    g_array_append_val(found->codes, code);
  }
  g_array_sort(found->codes, top_first);
  if (found->codes->len)
    remember(self, useful);
  return TRUE;
}

void gst_cl_code_search_clear(GstClCodeSearch *self) {
  gst_cl_decoder_stop(&self->decoder);
  gst_cl_preparer_clear(&self->preparer);
  g_clear_pointer(&self->preparations, g_array_unref);
}
