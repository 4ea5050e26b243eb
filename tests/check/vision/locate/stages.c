/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages of cllocate and clfixture against plain loops. It calls the library, not the plugin.
 */
#include "bracket.h"
#include "library.h"
#include "vision/locate/cut.h"
#include "vision/locate/search.h"

typedef struct {
  GstClQueue *queue;
  GstClPattern *pattern;
  GstClSearch search;
  GstClFrame in;
  GstClWanted wanted;
  Picture *frame;
} Run;

static const Pose truth = {47.3, 45.8, 12, 0.7};

/* Searches a noisy frame, in an area that is aligned with nothing. */
static void run_init(Run *run, gint bits) {
  g_autoptr(GRand) random = g_rand_new_with_seed(bits);
  g_autoptr(Picture) model = model_new(dotted_bar, truth.scale, bits);
  const gint width = scaled(331, 97), height = scaled(203, 83);
  *run = (Run){.frame = belt_new(width, height, bits),
               .wanted = {{3, 5, width - 4, height - 9}, 180, 0, scaled(1, 3) * 0.1, 0.6, 1}};
  lay(run->frame, dotted_bar, truth);
  expose(run->frame, random, 0.9, 0.1, 12);

  g_autofree gfloat *grey = g_new(gfloat, model->width * model->height);
  g_autofree guint8 *inside = g_malloc(model->width * model->height);
  FOR_EACH_PIXEL (model, x, y) {
    grey[y * model->width + x] = PIXEL(model, x, y);
    inside[y * model->width + x] = 1;
  }
  run->pattern = gst_cl_pattern_new(
      &(GstClModel){"Model", model->width, model->height, picture_white(model), grey, inside},
      NULL);
  fail_unless(run->pattern && run->pattern->top >= 2 && run->pattern->checks->len > 0);

  run->queue = queue_new();
  const GstClFormat format = {width, height, bits, run->queue->storage, 1};
  g_autoptr(GstBuffer) buffer = picture_to_buffer(run->frame, 0);
  GstMapInfo map;
  fail_unless(gst_buffer_map(buffer, &map, GST_MAP_READ));
  gst_cl_queue_transfer(run->queue, gst_cl_frame_reserve(run->queue, &run->in, &format),
                        GST_CL_UPLOAD, map.data, map.size / height);
  fail_unless(
      gst_cl_search_configure(&run->search, run->queue, &format, run->pattern, &run->wanted, NULL));
  gst_cl_search_enqueue(&run->search, run->queue, &run->in);
  fail_unless(gst_cl_queue_wait(run->queue, NULL));
  gst_buffer_unmap(buffer, &map);
}

static void run_clear(Run *run) {
  gst_cl_search_clear(&run->search);
  gst_cl_frame_release(run->queue, &run->in);
  gst_cl_queue_free(run->queue);
  gst_cl_pattern_free(run->pattern);
  g_free(run->frame);
}

static gconstpointer fetch(Run *run, GstClBuffer *buffer) {
  gconstpointer contents = gst_cl_queue_read(run->queue, buffer, buffer->size);
  fail_unless(gst_cl_queue_wait(run->queue, NULL));
  return contents;
}

static Picture *bottom_level(const Run *run) {
  const GstVideoRectangle area = run->wanted.area;
  Picture *level = picture_new(area.w, area.h, 16, 0);
  FOR_EACH_PIXEL (level, x, y)
    PIXEL(level, x, y) =
        PIXEL(run->frame, area.x + x, area.y + y) * (65535 / picture_white(run->frame));
  return level;
}

static Picture *halved(const Picture *picture) {
  static const gint taps[] = {1, 4, 6, 4, 1};
  Picture *half = picture_new((picture->width + 1) / 2, (picture->height + 1) / 2, 16, 0);
  FOR_EACH_PIXEL (half, x, y) {
    gint sum = 128;
    for (gint i = 0; i < 25; i++)
      sum += taps[i % 5] * taps[i / 5] * picture_at(picture, 2 * x + i % 5 - 2, 2 * y + i / 5 - 2);
    PIXEL(half, x, y) = sum / 256;
  }
  return half;
}

/* Returns the top level. */
static Picture *check_pyramid(Run *run) {
  const cl_ushort *pyramid = fetch(run, &run->search.pyramid);
  Picture *expected = bottom_level(run);
  for (gint i = 1; i <= run->pattern->top; i++) {
    g_autoptr(Picture) below = expected;
    const GstClLocateLevel *level = &run->search.levels[i];
    expected = halved(below);
    FOR_EACH_PIXEL (expected, x, y)
      fail_unless_equals_int(pyramid[level->start + y * level->pitch + x], PIXEL(expected, x, y));
  }
  return expected;
}

static gint low_half(gint pair) {
  return (gint16)pair;
}

static gint high_half(gint pair) {
  return (pair - low_half(pair)) / 65536;
}

static void check_field(const GstClLocateScan *scan, const cl_int *field, const Picture *top) {
  FOR_EACH_PIXEL (top, x, y) {
    gdouble gx = 0, gy = 0;
    for (gint i = -1; i <= 1; i++) {
      const gdouble weight = (i ? 1 : 4) / 12.0 / 65535;
      gx += weight * (picture_at(top, x + 1, y + i) - picture_at(top, x - 1, y + i));
      gy += weight * (picture_at(top, x + i, y + 1) - picture_at(top, x + i, y - 1));
    }
    const gdouble unit = GST_CL_LOCATE_FIELD_UNIT / fmax(hypot(gx, gy), scan->faintest);
    const gint pair = field[scan->start + y * scan->pitch + x];
    fail_unless(fabs(low_half(pair) - gx * unit) < 0.501 &&
                fabs(high_half(pair) - gy * unit) < 0.501);
  }
}

/* The packed product may carry one into the sum. */
static void check_best(Run *run, const cl_int *field, const cl_int *best, const Picture *top) {
  const GstClLocateScan *scan = &run->search.scan;
  const GstClLocateProbe *probes = fetch(run, &run->search.probes);
  FOR_EACH_PIXEL (top, x, y) {
    const gint at = scan->start + y * scan->pitch + x;
    gint most = 0, claimed = 0;
    for (gint pose = 0; pose < scan->poses; pose++) {
      gint sum = 0;
      for (gint i = pose * scan->probes; i < (pose + 1) * scan->probes; i++)
        sum += low_half(field[at + probes[i].offset]) * high_half(probes[i].direction) +
               high_half(field[at + probes[i].offset]) * low_half(probes[i].direction);
      most = MAX(most, sum);
      claimed = pose == (best[at] & 0xFFFF) ? sum : claimed;
    }
    fail_unless(best[at]
                    ? most - (best[at] >> 16) <= 1 && most >= best[at] >> 16 && most - claimed <= 1
                    : most <= scan->least,
                "at %d, %d", x, y);
  }
}

static gint greatest_first(gconstpointer a, gconstpointer b) {
  return (*(const cl_ulong *)a < *(const cl_ulong *)b) -
         (*(const cl_ulong *)a > *(const cl_ulong *)b);
}

static void check_choice(Run *run, const cl_int *best, const Picture *top) {
  const GstClLocateScan *scan = &run->search.scan;
  g_autoptr(GArray) peaks = g_array_new(FALSE, TRUE, sizeof(cl_ulong));
  FOR_EACH_PIXEL (top, x, y) {
    const gint at = scan->start + y * scan->pitch + x;
    gboolean wins = best[at] > 0;
    for (gint i = 0; i < 9; i++)
      wins &= best[at] - (i < 4) >= best[at + (i / 3 - 1) * scan->pitch + i % 3 - 1];
    const cl_ulong peak = (cl_ulong)best[at] << 32 | at;
    if (wins)
      g_array_append_val(peaks, peak);
  }
  fail_unless((gint)peaks->len > scaled(scan->candidates, 0), "only %u peaks", peaks->len);
  g_array_sort(peaks, greatest_first);
  g_array_set_size(peaks, scan->candidates);

  const gsize size = scan->candidates * sizeof(cl_ulong);
  g_autofree cl_ulong *chosen = g_memdup2(fetch(run, &run->search.chosen), size);
  qsort(chosen, scan->candidates, sizeof *chosen, greatest_first);
  fail_unless(memcmp(chosen, peaks->data, size) == 0);
}

static gdouble b_spline(gdouble distance) {
  const gdouble d = fabs(distance);
  return (pow(fmax(2 - d, 0), 3) - 4 * pow(fmax(1 - d, 0), 3)) / 6;
}

static gdouble smooth_at(const Picture *picture, GstClVector at) {
  gdouble sum = 0;
  for (gint y = (gint)cimag(at) - 2; y <= (gint)cimag(at) + 2; y++)
    for (gint x = (gint)creal(at) - 2; x <= (gint)creal(at) + 2; x++)
      sum += b_spline(x - creal(at)) * b_spline(y - cimag(at)) * picture_at(picture, x, y);
  return sum / picture_white(picture);
}

/* Over the model's points of one level, with the pivot at `pivot`. */
static gdouble agreement(const GstClPattern *pattern, gint level, const Picture *picture,
                         GstClVector pivot, GstClVector turn) {
  gdouble sum = 0;
  for (gint i = 0; i < pattern->levels[level].count; i++) {
    const GstClLocatePoint point =
        g_array_index(pattern->points, GstClLocatePoint, pattern->levels[level].first + i);
    const GstClVector at = pivot / (1 << level) + turn * (point.x + I * point.y),
                      step = turn * 1e-4;
    const GstClVector seen = (smooth_at(picture, at + step) - smooth_at(picture, at) +
                              I * (smooth_at(picture, at + I * step) - smooth_at(picture, at))) *
                             1e4;
    sum += point.weight * gst_cl_dot(seen, point.gx + I * point.gy) / point.steepness /
           fmax(cabs(seen), 0.2 * point.steepness);
  }
  return sum;
}

/* Pearson's, over the model's even points. */
static gdouble correlation(const GstClPattern *pattern, const Picture *frame, GstClVector pivot,
                           GstClVector turn) {
  const gint n = pattern->even.count;
  gdouble a = 0, b = 0, aa = 0, bb = 0, ab = 0;
  for (gint i = 0; i < n; i++) {
    const GstClLocatePoint point =
        g_array_index(pattern->points, GstClLocatePoint, pattern->even.first + i);
    const gdouble seen = smooth_at(frame, pivot + turn * (point.x + I * point.y));
    a += point.value, aa += point.value * point.value;
    b += seen, bb += seen * seen, ab += point.value * seen;
  }
  return (n * ab - a * b) / sqrt((n * aa - a * a) * (n * bb - b * b));
}

static void check_score(Run *run) {
  const GstClPattern *pattern = run->pattern;
  g_autoptr(GArray) parts = gst_cl_parts_choose(
      pattern, &run->wanted, fetch(run, &run->search.matches), gst_cl_search_count(&run->search));
  fail_unless(parts->len > 0);
  const GstClPart *part = &g_array_index(parts, GstClPart, 0);
  fail_unless(cabs(part->pose.centre - (truth.cx + I * truth.cy)) < 0.1);

  const GstClVector pivot =
      part->pose.centre + part->pose.turn * (pattern->pivot - gst_cl_pattern_centre(pattern));
  const GstVideoRectangle area = run->wanted.area;
  g_autoptr(Picture) level = bottom_level(run);
  fail_unless(pattern->judged < 2); /* or two levels would count */
  const gdouble alike = correlation(pattern, level, pivot - (area.x + I * area.y), part->pose.turn);
  gdouble best = 0;
  for (gint i = 0; i <= pattern->judged; i++) {
    g_autoptr(Picture) below = level;
    best = fmax(best, agreement(pattern, i, below, pivot - (area.x + I * area.y), part->pose.turn));
    level = halved(below);
  }
  const gdouble expected = 0.7 + (pow(best, 0.8) - 0.7) * alike;
  fail_unless(fabs(part->score - expected) < 0.003, "score %f, expected %f", part->score, expected);
}

/* The window reaches beyond the frame. */
static void check_cut(Run *run) {
  const Pose pose = {9.3, 20.8, -33, 1.05};
  g_autoptr(Picture) part = picture_new(37, 21, run->frame->bits, 0);
  GstClFormat format = run->in.format;
  format.width = part->width;
  format.height = part->height;
  GstClFrame out = {0};
  g_autofree gpointer pixels = g_malloc(gst_cl_format_row_bytes(&format) * format.height);
  gst_cl_cut_nothing(run->queue, FALSE, gst_cl_frame_reserve(run->queue, &out, &format));
  gst_cl_cut_out(
      run->queue, &run->in,
      (GstClPose){pose.cx + I * pose.cy, gst_cl_turn(pose.angle * G_PI / 180, pose.scale)}, &out);
  gst_cl_queue_transfer(run->queue, &out, GST_CL_DOWNLOAD, pixels,
                        gst_cl_format_row_bytes(&format));
  fail_unless(gst_cl_queue_wait(run->queue, NULL));
  gst_cl_frame_release(run->queue, &out);
  for (gint i = 0; i < part->width * part->height; i++)
    part->pixels[i] = part->bits == 8 ? ((guint8 *)pixels)[i] : ((guint16 *)pixels)[i];
  assert_cut_from(part, run->frame, pose);
}

GST_START_TEST(every_stage_is_as_plain_loops_have_it) {
  gst_cl_debug_init();
  for (gint bits = 8; bits <= scaled(16, 8); bits += 8) {
    Run run;
    run_init(&run, bits);
    g_autoptr(Picture) top = check_pyramid(&run);
    const cl_int *field = fetch(&run, &run.search.field), *best = fetch(&run, &run.search.best);
    check_field(&run.search.scan, field, top);
    check_best(&run, field, best, top);
    check_choice(&run, best, top);
    check_score(&run);
    check_cut(&run);
    run_clear(&run);
  }
}
GST_END_TEST

SUITE("stages", TEST(every_stage_is_as_plain_loops_have_it))
