/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/track/supply.h"

#include "results/fields.h"
#include "results/outage.h"

/* How far a region may reach beyond the frame that goes out, as a shadow does: a share of its sides
 * on each side, and some pixels. */
#define SPARE_SHARE 0.05
#define SPARE_PIXELS 2

static gdouble number_or(const GstStructure *fields, const gchar *name, gdouble otherwise) {
  const gdouble value = gst_cl_number(gst_structure_get_value(fields, name));
  return isfinite(value) ? value : otherwise;
}

static GstVideoRectangle box_of(const GstStructure *part) {
  return (GstVideoRectangle){number_or(part, "x", 0), number_or(part, "y", 0),
                             number_or(part, "width", 1), number_or(part, "height", 1)};
}

static GstClVector size_of(const GstStructure *result) {
  return CMPLX(number_or(result, "width", 0), number_or(result, "height", 0));
}

static GstClVector middle_of(const GstStructure *result) {
  return (size_of(result) - CMPLX(1, 1)) / 2;
}

GstClPose gst_cl_pose_of(const GstStructure *part) {
  const GstVideoRectangle box = box_of(part);
  return (GstClPose){
      CMPLX(number_or(part, "cx", box.x + (box.w - 1) / 2.0),
            number_or(part, "cy", box.y + (box.h - 1) / 2.0)),
      gst_cl_turn(number_or(part, "angle", 0) * G_PI / 180, number_or(part, "scale", 1))};
}

static gboolean has_model(const GstStructure *supplier) {
  return GST_CL_VALUE_OF(supplier, "model-width") != NULL;
}

/* Choosing */

const GstStructure *gst_cl_supplier_of(GstBuffer *buffer) {
  const guint count = gst_cl_buffer_get_n_results(buffer);
  return count ? gst_cl_buffer_get_result(buffer, count - 1) : NULL;
}

gboolean gst_cl_supplier_tracks_matches(const GstStructure *supplier) {
  return supplier && has_model(supplier) && GST_CL_VALUE_OF(supplier, "lost");
}

static const GstStructure *find_cut_out(GstBuffer *buffer) {
  for (guint i = gst_cl_buffer_get_n_results(buffer); i-- > 0;) {
    const GstStructure *result = gst_cl_buffer_get_result(buffer, i);
    if (gst_cl_result_is_kind(result, "fixture"))
      return GST_CL_VALUE_OF(result, "region") ? result : NULL;
  }
  return NULL;
}

static const GstStructure *find_track(const GstStructure *supplier, gdouble track) {
  const GstStructure *detection;
  for (guint i = 0; (detection = gst_cl_result_get_detection(supplier, i)); i++)
    if (GST_CL_NUMBER_OF(detection, "track") == track)
      break;
  return detection;
}

/* The match on the middle of the cut-out. Others are neighbours, with lines of their own. */
static const GstStructure *find_central(const GstStructure *supplier) {
  const GstStructure *detection, *central = NULL;
  gdouble least = INFINITY;
  for (guint i = 0; (detection = gst_cl_result_get_detection(supplier, i)); i++) {
    const GstClPose pose = gst_cl_pose_of(detection);
    const GstClVector offset = (middle_of(supplier) - pose.centre) / pose.turn;
    if (2 * fabs(creal(offset)) < GST_CL_NUMBER_OF(supplier, "model-width") &&
        2 * fabs(cimag(offset)) < GST_CL_NUMBER_OF(supplier, "model-height") &&
        cabs(offset) < least) {
      least = cabs(offset);
      central = detection;
    }
  }
  return central;
}

GstClSupply gst_cl_supply_get(GstBuffer *buffer, gboolean whole, guint index) {
  const GstStructure *supplier = gst_cl_supplier_of(buffer);
  GstClSupply supply = {.frames = 1, .supplier = supplier, .whole = whole};
  if (!supplier)
    return supply;

  if (GST_CL_VALUE_OF(supplier, "lost")) {
    const GValue *crossings = GST_CL_VALUE_OF(supplier, "crossings");
    supply.frames = supply.parts = gst_cl_array_length(crossings);
    if ((supply.crossing = gst_cl_array_item(crossings, index)))
      supply.detection = find_track(supplier, GST_CL_NUMBER_OF(supply.crossing, "track"));
    /* cltrack could not apply its own rules. */
    if (!gst_cl_result_is_ok(supplier) && !GST_CL_VALUE_OF(supplier, GST_CL_OUTAGE))
      supply.frames = MAX(supply.frames, 1);
  } else if (whole && has_model(supplier) && (supply.cut_out = find_cut_out(buffer))) {
    supply.detection = find_central(supplier);
    supply.parts = supply.detection != NULL;
  } else {
    supply.parts = gst_cl_result_get_n_detections(supplier);
    supply.frames = MAX(supply.parts, 1);
    supply.detection = gst_cl_result_get_detection(supplier, index);
  }
  return supply;
}

/* Judging */

/* A detector that cannot say has seen no more of a part than its box. */
static gboolean is_cut(const GstStructure *part, const GstVideoInfo *frame) {
  const GstVideoRectangle box = box_of(part);
  gboolean cut =
      box.x <= 0 || box.y <= 0 || box.x + box.w >= frame->width || box.y + box.h >= frame->height;
  gst_structure_get_boolean(part, "cut", &cut);
  return cut;
}

/* Whether a region fits into a window of `size` at `pose`, as far as its box and area tell. */
static gboolean fits(const GstStructure *region, GstClPose pose, GstClVector size) {
  const GstVideoRectangle box = box_of(region);
  const GstClVector half = size * (0.5 + SPARE_SHARE) + CMPLX(SPARE_PIXELS, SPARE_PIXELS);
  const gdouble cosine = fabs(creal(pose.turn)), sine = fabs(cimag(pose.turn));
  const GstClVector offset =
      CMPLX(box.x + (box.w - 1) / 2.0, box.y + (box.h - 1) / 2.0) - pose.centre;
  return fabs(creal(offset)) + box.w / 2.0 <= cosine * creal(half) + sine * cimag(half) &&
         fabs(cimag(offset)) + box.h / 2.0 <= sine * creal(half) + cosine * cimag(half) &&
         number_or(region, "area", 0) <=
             4 * creal(half) * cimag(half) * gst_cl_dot(pose.turn, pose.turn);
}

static void check_whole(const GstClSupply *supply, GstClResult *result) {
  GstClPose pose = gst_cl_pose_of(supply->detection);
  const GstStructure *region = supply->detection;
  if (supply->cut_out) {
    const GstClPose first = gst_cl_pose_of(supply->cut_out);
    pose = (GstClPose){first.centre + first.turn * (pose.centre - middle_of(supply->cut_out)),
                       first.turn * pose.turn};
    region = gst_value_get_structure(GST_CL_VALUE_OF(supply->cut_out, "region"));
  } else if (!supply->crossing) {
    return;
  } else if (has_model(supply->supplier)) {
    gst_cl_result_blind(result, GST_CL_TRACKS_MATCHES);
    return;
  }
  const GstClVector size = size_of(result->fields);
  if (!fits(region, pose, size))
    gst_cl_result_break(result,
                        "the region of %dx%d does not fit into the part's %.0fx%.0f, as when parts "
                        "touch. If they do not, raise size or set whole=false",
                        box_of(region).w, box_of(region).h, creal(size), cimag(size));
}

static void judge(const GstClSupply *supply, const GstVideoInfo *frame, GstClResult *result) {
  const GstStructure *supplier = supply->supplier, *part = supply->detection;
  const gchar *name = gst_structure_get_string(supplier, "element");
  const gchar *why = gst_structure_get_string(supplier, "why");
  const gint width = number_or(supplier, "width", 0), height = number_or(supplier, "height", 0);
  const gint count = number_or(supplier, "count", 0) + number_or(supplier, "unlisted", 0);
  const gint listed = gst_cl_result_get_n_detections(supplier);
  gst_cl_result_inherit_broken(result, supplier, part);
  if (!gst_cl_result_is_ok(supplier))
    (part ? gst_cl_mark_blind : gst_cl_mark_unusable)(
        result->fields, "%s could not look for parts. %s", name, why ? why : "It is learning.");
  else if (!part && count > listed)
    gst_cl_mark_unusable(result->fields, "%s listed only a neighbour. Raise its max-detections.",
                         name);
  else if (!part)
    gst_cl_result_break(result, listed ? "no part, only a neighbour" : "no part");
  else if (width != frame->width || height != frame->height)
    gst_cl_result_blind(
        result,
        "%s found the part in a frame of %dx%d, but this one is %dx%d. Scale or crop before it.",
        name, width, height, frame->width, frame->height);
  else if (count > listed && !supply->cut_out)
    gst_cl_result_blind(result, "%s found %d parts but listed %d. Raise its max-detections.", name,
                        count, listed);
  else if (is_cut(part, frame))
    gst_cl_result_blind(result, "The frame's edge cuts the part.");
  else if (supply->whole)
    check_whole(supply, result);
}

/* Describing */

static void copy_field(GstStructure *to, const GstStructure *from, const gchar *name) {
  if (from && gst_structure_has_field(from, name))
    gst_structure_set_value(to, name, gst_structure_get_value(from, name));
}

static void describe_detection(const GstClSupply *supply, GstStructure *fields) {
  const GstStructure *part = supply->detection;
  const GstClPose pose = gst_cl_pose_of(part);
  gst_structure_set(fields, "cx", G_TYPE_DOUBLE, creal(pose.centre), "cy", G_TYPE_DOUBLE,
                    cimag(pose.centre), "angle", G_TYPE_DOUBLE, number_or(part, "angle", 0),
                    "scale", G_TYPE_DOUBLE, number_or(part, "scale", 1), NULL);
  copy_field(fields, part, "track");
  if (has_model(supply->supplier) || !supply->whole)
    return;
  g_autoptr(GstStructure) region = gst_structure_new_empty("region");
  for (const gchar *const *name = (const gchar *[]){"x", "y", "width", "height", "area", NULL};
       *name; name++)
    copy_field(region, part, *name);
  gst_structure_set(fields, "region", GST_TYPE_STRUCTURE, region, NULL);
}

void gst_cl_supply_describe(const GstClSupply *supply, const GstVideoInfo *frame,
                            GstClResult *result) {
  if (!supply->supplier) {
    gst_cl_result_break(result, "no part, because no detector is upstream");
    return;
  }
  if (supply->detection)
    describe_detection(supply, result->fields);
  copy_field(result->fields, supply->crossing, "track");
  copy_field(result->fields, supply->crossing ? supply->crossing : supply->supplier, "total");
  copy_field(result->fields, supply->supplier, "lost");
  copy_field(result->fields, supply->supplier, GST_CL_OUTAGE);

  const gchar *why = supply->crossing ? gst_structure_get_string(supply->crossing, "why") : NULL;
  if (why && !supply->detection) {
    gst_cl_mark_unusable(result->fields, "%s", why);
    return;
  }
  if (why)
    gst_cl_result_blind(result, "%s", why);
  judge(supply, frame, result);
}
