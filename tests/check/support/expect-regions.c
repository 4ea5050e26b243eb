/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "expect-regions.h"

#include <math.h>

typedef struct {
  gint area, first, left, top, right, bottom, peak;
  gint64 sum_x, sum_y;
  gdouble xx, xy, yy; /* the means of products, from the centroid */
} Region;

gint sometimes(GRand *random, gint usual, gint low, gint high) {
  return g_rand_int_range(random, 0, 3) ? usual : g_rand_int_range(random, low, high + 1);
}

Rules random_rules(GRand *random, const Picture *in, gint typical) {
  Rules rules = {0};
  rules.polarity = sometimes(random, BOTH, DARK, BRIGHT);
  rules.threshold = g_rand_int_range(random, 0, 2 * typical);
  rules.min_width = sometimes(random, 1, 2, 4);
  rules.merge_distance = sometimes(random, 0, 1, 6);
  rules.min_score = sometimes(random, 0, typical, 4 * typical);
  rules.min_area = sometimes(random, 1, 0, 9);
  rules.max_area = sometimes(random, 0, 9, 60);
  rules.max_detections = sometimes(random, 256, 0, 12);
  rules.output = g_rand_int_range(random, INPUT, MARKED + 1);
  rules.mark_value = sometimes(random, 0, 1, picture_white(in));
  if (sometimes(random, FALSE, TRUE, TRUE)) {
    rules.roi.x = g_rand_int_range(random, 0, in->width);
    rules.roi.y = g_rand_int_range(random, 0, in->height);
    rules.roi.w = g_rand_int_range(random, 1, in->width - rules.roi.x + 1);
    rules.roi.h = g_rand_int_range(random, 1, in->height - rules.roi.y + 1);
  }
  return rules;
}

void set_rules(Rig *rig, const Rules *r) {
  g_autofree gchar *roi =
      r->roi.w ? g_strdup_printf("%d,%d,%d,%d", r->roi.x, r->roi.y, r->roi.w, r->roi.h) : NULL;
  const gchar *mask = r->mask ? scratch_path("mask.pgm") : NULL;
  if (mask)
    picture_save(r->mask, mask);
  g_object_set(rig->element, "polarity", r->polarity, "threshold", r->threshold, "roi", roi, "mask",
               mask, "min-width", r->min_width, "merge-distance", r->merge_distance, "min-score",
               r->min_score, "min-area", r->min_area, "max-area", r->max_area, "max-detections",
               r->max_detections, "output", r->output, "mark-value", r->mark_value, "shape",
               r->shape, NULL);
}

gboolean is_inspected(const Rules *rules, const Picture *frame, gint x, gint y) {
  const GstVideoRectangle r =
      rules->roi.w ? rules->roi : (GstVideoRectangle){0, 0, frame->width, frame->height};
  return x >= r.x && y >= r.y && x < r.x + r.w && y < r.y + r.h &&
         (!rules->mask || PIXEL(rules->mask, x, y));
}

static gboolean is_flagged(const Picture *map, const Rules *rules, gint x, gint y) {
  return is_inspected(rules, map, x, y) && PIXEL(map, x, y) > rules->threshold;
}

static Picture *opened_flags(const Picture *map, const Rules *rules) {
  const gint side = rules->min_width;
  Picture *mask = picture_new(map->width, map->height, map->bits, 0);
  FOR_EACH_PIXEL (map, x, y) {
    gboolean full = TRUE;
    for (gint i = 0; full && i < side * side; i++)
      full = is_flagged(map, rules, x + i % side, y + i / side);
    if (full)
      picture_fill(mask, x, y, side, side, 1);
  }
  return mask;
}

/* Floods from a pixel of 1, setting the region's pixels to 2, or to 0 if its peak is too low. */
static Region flood(Picture *mask, const Picture *map, const Rules *rules, gint first) {
  const gint reach = rules->merge_distance + 1;
  Region region = {.first = first, .left = G_MAXINT, .top = G_MAXINT};
  g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(gint));
  g_array_append_val(members, first);
  mask->pixels[first] = 2;
  for (; region.area < (gint)members->len; region.area++) {
    const gint x = g_array_index(members, gint, region.area) % mask->width;
    const gint y = g_array_index(members, gint, region.area) / mask->width;
    region.left = MIN(region.left, x);
    region.top = MIN(region.top, y);
    region.right = MAX(region.right, x);
    region.bottom = MAX(region.bottom, y);
    region.peak = MAX(region.peak, PIXEL(map, x, y));
    region.sum_x += x;
    region.sum_y += y;
    for (gint v = MAX(y - reach, 0); v <= MIN(y + reach, mask->height - 1); v++) {
      for (gint u = MAX(x - reach, 0); u <= MIN(x + reach, mask->width - 1); u++) {
        if (PIXEL(mask, u, v) == 1)
          g_array_append_vals(members, &(gint){v * mask->width + u}, 1);
        PIXEL(mask, u, v) = PIXEL(mask, u, v) ? 2 : 0;
      }
    }
  }
  for (guint i = 0; rules->shape && i < members->len; i++) {
    const div_t position = div(g_array_index(members, gint, i), mask->width);
    const gdouble x = position.rem - (gdouble)region.sum_x / region.area;
    const gdouble y = position.quot - (gdouble)region.sum_y / region.area;
    region.xx += x * x / region.area;
    region.xy += x * y / region.area;
    region.yy += y * y / region.area;
  }
  for (guint i = 0; region.peak < rules->min_score && i < members->len; i++)
    mask->pixels[g_array_index(members, gint, i)] = 0;
  return region;
}

static gint largest_first(gconstpointer one, gconstpointer other) {
  const Region *a = one;
  const Region *b = other;
  return a->area != b->area ? b->area - a->area : a->first - b->first;
}

/* The turned box must have the region's moments, with each pixel taken as a square. */
static void compare_shape(const GstStructure *detection, const Region *region) {
  const gdouble angle = number_of(detection, "angle");
  const gdouble along = pow(number_of(detection, "length"), 2) / 12;
  const gdouble across = pow(number_of(detection, "breadth"), 2) / 12;
  const gdouble x = cos(angle * G_PI / 180);
  const gdouble y = -sin(angle * G_PI / 180);
  fail_unless(angle > -90 && angle <= 90 && along >= across);
  fail_unless(fabs(along * x * x + across * y * y - region->xx - 1.0 / 12) < 1e-8 * along);
  fail_unless(fabs(along * y * y + across * x * x - region->yy - 1.0 / 12) < 1e-8 * along);
  fail_unless(fabs((along - across) * x * y - region->xy) < 1e-8 * along);
}

static void compare_result(const GstStructure *result, const GArray *regions, gint mask_pixels,
                           const Rules *rules, const gchar *what) {
  const guint kept = MIN(regions->len, (guint)rules->max_detections);
  fail_unless(number_of(result, "count") == regions->len, "%s: %g regions, expected %u", what,
              number_of(result, "count"), regions->len);
  assert_number(result, "flagged-pixels", mask_pixels);
  assert_number(result, "truncated", kept < regions->len);
  fail_unless_equals_int(array_length(result, "detections"), kept);
  for (guint i = 0; i < kept; i++) {
    const Region *region = &g_array_index(regions, Region, i);
    const GstStructure *detection = detection_of(result, i);
    assert_number(detection, "area", region->area);
    assert_number(detection, "x", region->left);
    assert_number(detection, "y", region->top);
    assert_number(detection, "width", region->right - region->left + 1);
    assert_number(detection, "height", region->bottom - region->top + 1);
    assert_number(detection, "score", region->peak);
    assert_number(detection, "cx", (gdouble)region->sum_x / region->area);
    assert_number(detection, "cy", (gdouble)region->sum_y / region->area);
    fail_unless(gst_structure_has_field(detection, "angle") == rules->shape);
    if (rules->shape)
      compare_shape(detection, region);
  }
}

GstBuffer *expect_regions(Rig *rig, const Picture *in, const Picture *deviation, const Rules *rules,
                          const gchar *what) {
  g_autoptr(Picture) map = picture_copy(deviation);
  FOR_EACH_PIXEL (map, x, y) {
    const gint value = PIXEL(deviation, x, y);
    PIXEL(map, x, y) = rules->polarity == (value < 0 ? BRIGHT : DARK) ? 0 : ABS(value);
  }

  g_autoptr(Picture) mask = opened_flags(map, rules);
  g_autoptr(GArray) regions = g_array_new(FALSE, FALSE, sizeof(Region));
  FOR_EACH_PIXEL (mask, x, y) {
    if (PIXEL(mask, x, y) != 1)
      continue;
    const Region region = flood(mask, map, rules, y * mask->width + x);
    if (region.peak >= rules->min_score && region.area >= rules->min_area &&
        (!rules->max_area || region.area <= rules->max_area))
      g_array_append_val(regions, region);
  }
  g_array_sort(regions, largest_first);

  gint mask_pixels = 0;
  g_autoptr(Picture) expected = picture_copy(in);
  FOR_EACH_PIXEL (in, x, y) {
    const gboolean set = PIXEL(mask, x, y) != 0;
    const gint outputs[] = {PIXEL(in, x, y), PIXEL(map, x, y), set * picture_white(in),
                            set ? rules->mark_value : PIXEL(in, x, y)};
    PIXEL(expected, x, y) = outputs[rules->output];
    mask_pixels += set;
  }

  GstBuffer *buffer = rig_process(rig, in);
  g_autoptr(Picture) actual = rig_picture(rig, buffer);
  assert_same_picture(actual, expected, what);
  compare_result(result_of(buffer, 0), regions, mask_pixels, rules, what);
  return buffer;
}
