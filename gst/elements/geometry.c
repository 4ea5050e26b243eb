/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clgeometry
 *
 * Gives the distance and the angle between what two earlier elements have found: points, circles or
 * edges. A frame fails if either is missing.
 *
 * |[
 * gst-launch-1.0 v4l2src ! clmeasure name=left circle=200,240,30 \
 *     ! clmeasure name=right circle=440,240,30 \
 *     ! clgeometry between=left,right expect=distance=239..241 ! clreport ! fakesink
 * ]|
 */
#include "base/analyser.h"
#include "results/fields.h"
#include "vision/rectify/scale.h"
#include "vision/track/supply.h"

#define CAPS "video/x-raw; video/x-bayer"

G_DECLARE_FINAL_TYPE(GstClGeometry, gst_cl_geometry, GST, CL_GEOMETRY, GstClAnalyser)

struct _GstClGeometry {
  GstClAnalyser parent;
  gchar *between;
  gdouble mm_per_pixel;

  gint width, height;
};

G_DEFINE_TYPE(GstClGeometry, gst_cl_geometry, GST_TYPE_CL_ANALYSER)
GST_ELEMENT_REGISTER_DEFINE(clgeometry, "clgeometry", GST_RANK_NONE, gst_cl_geometry_get_type())

typedef struct {
  GstClVector centre;
  GstClVector along;    /* an edge's direction, of length 1; 0 for a point */
  gdouble mm_per_pixel; /* NaN unless it was measured in millimetres */
} Feature;

static GStrv split_names(const GstClGeometry *self, GError **error) {
  g_auto(GStrv) names = g_strsplit(self->between ? self->between : "", ",", -1);
  if (g_strv_length(names) == 2 && *g_strstrip(names[0]) && *g_strstrip(names[1]) &&
      !g_str_equal(names[0], names[1]))
    return g_steal_pointer(&names);
  gst_cl_bad_setting(error,
                     "between is \"%s\". Name two different elements that come before this one, "
                     "such as between=left,right.",
                     self->between ? self->between : "");
  return NULL;
}

static gboolean check(GstClTransform *base, GError **error) {
  g_auto(GStrv) names = NULL;
  return GST_CL_TRANSFORM_CLASS(gst_cl_geometry_parent_class)->check(base, error) &&
         (names = split_names(GST_CL_GEOMETRY(base), error));
}

/* The two features */

/* The named element's result, if its coordinates are this frame's. Otherwise `result` is blind. */
static const GstStructure *find_result(GstBuffer *buffer, const gchar *name, GstClResult *result) {
  const guint first = gst_cl_scale_of(buffer).first_result;
  gboolean moved = FALSE;
  for (guint i = gst_cl_buffer_get_n_results(buffer); i-- > 0;) {
    const GstStructure *other = gst_cl_buffer_get_result(buffer, i);
    moved |= i < first || gst_cl_result_is_kind(other, "fixture");
    if (g_strcmp0(gst_structure_get_string(other, "element"), name) != 0)
      continue;
    if (moved || GST_CL_NUMBER_OF(other, "width") != GST_CL_NUMBER_OF(result->fields, "width") ||
        GST_CL_NUMBER_OF(other, "height") != GST_CL_NUMBER_OF(result->fields, "height"))
      gst_cl_result_blind(result,
                          "The picture has been cut, scaled or rectified since %s looked at it. "
                          "Put that element directly before this one.",
                          name);
    else if (!gst_cl_result_is_ok(other))
      gst_cl_result_blind(result, "%s could not judge the frame.", name);
    else
      return other;
    return NULL;
  }
  gst_cl_result_blind(result,
                      "No element named \"%s\" has given a result. Check between, and put this "
                      "element behind the two that it names.",
                      name);
  return NULL;
}

static gboolean find_feature(GstBuffer *buffer, const gchar *name, Feature *feature,
                             GstClResult *result) {
  const GstStructure *other = find_result(buffer, name, result);
  if (!other)
    return FALSE;
  const GstStructure *only = gst_cl_result_get_detection(other, 0);
  const gdouble count =
      GST_CL_NUMBER_OF(other, "count") + fmax(GST_CL_NUMBER_OF(other, "unlisted"), 0);
  *feature = (Feature){.mm_per_pixel = GST_CL_NUMBER_OF(other, "mm-per-pixel")};
  if (GST_CL_VALUE_OF(other, "cx") || (only && count == 1)) {
    const GstClPose pose = gst_cl_pose_of(only ? only : other);
    feature->centre = pose.centre;
    feature->along = GST_CL_VALUE_OF(other, "edge") ? pose.turn : 0;
    return TRUE;
  }
  if (GST_CL_VALUE_OF(other, "line"))
    gst_cl_result_blind(result, "%s measures along a line. Give it an edge or a circle.", name);
  else if (count > 1)
    gst_cl_result_break(result, "%s found %.0f things, expected 1", name, count);
  else
    gst_cl_result_break(result, "%s was not found", name);
  return FALSE;
}

/* Measuring */

static GstClVector nearest_on(const Feature *edge, GstClVector point) {
  return edge->centre + edge->along * gst_cl_dot(point - edge->centre, edge->along);
}

static gdouble choose_scale(const GstClGeometry *self, const Feature *a, const Feature *b,
                            GstBuffer *buffer, GstClResult *result) {
  const gdouble theirs = fmax(a->mm_per_pixel, b->mm_per_pixel);
  if (self->mm_per_pixel > 0 || isnan(theirs))
    return gst_cl_scale_for(buffer, self->mm_per_pixel, result);
  if (fabs(a->mm_per_pixel - b->mm_per_pixel) > 0)
    gst_cl_result_blind(result, "The two elements differ in mm-per-pixel. Give this one its own.");
  return theirs;
}

static void measure(const Feature *a, const Feature *b, gdouble unit, GstClResult *result) {
  const GstClVector from = a->along != 0 ? nearest_on(a, b->centre) : a->centre;
  const GstClVector to = a->along == 0 && b->along != 0 ? nearest_on(b, a->centre) : b->centre;
  const GstClVector step = unit * (to - from);
  gst_structure_set(
      result->fields, "distance", G_TYPE_DOUBLE, cabs(step), "dx", G_TYPE_DOUBLE, creal(step), "dy",
      G_TYPE_DOUBLE, cimag(step), "angle", G_TYPE_DOUBLE,
      gst_cl_turn_degrees(a->along != 0 && b->along != 0 ? b->along / a->along : step), NULL);
  gst_cl_fields_set_numbers(result->fields, "ends",
                            (gdouble[]){creal(from), cimag(from), creal(to), cimag(to)}, 4);
}

static GstFlowReturn transform_ip(GstBaseTransform *base, GstBuffer *buffer) {
  GstClGeometry *self = GST_CL_GEOMETRY(base);
  GstClResult *result = gst_cl_analyser_new_result(self, self->width, self->height);
  g_autoptr(GError) error = NULL;
  g_auto(GStrv) names = split_names(self, &error);
  Feature features[2];
  gboolean found = names != NULL;
  if (!names)
    gst_cl_result_blind(result, "%s", error->message);
  for (guint i = 0; names && i < 2; i++)
    found &= find_feature(buffer, names[i], &features[i], result);
  if (found) {
    const gdouble scale = choose_scale(self, &features[0], &features[1], buffer, result);
    measure(&features[0], &features[1], gst_cl_result_set_unit(result, scale), result);
  }
  gst_cl_analyser_deliver(self, result, buffer);
  return GST_FLOW_OK;
}

static gboolean set_caps(GstBaseTransform *base, GstCaps *in, GstCaps *out) {
  GstClGeometry *self = GST_CL_GEOMETRY(base);
  return gst_structure_get(gst_caps_get_structure(in, 0), "width", G_TYPE_INT, &self->width,
                           "height", G_TYPE_INT, &self->height, NULL);
}

static void gst_cl_geometry_init(GstClGeometry *self) {
}

static void gst_cl_geometry_class_init(GstClGeometryClass *klass) {
  GST_BASE_TRANSFORM_CLASS(klass)->set_caps = set_caps;
  GST_BASE_TRANSFORM_CLASS(klass)->transform_ip = transform_ip;
  GST_CL_TRANSFORM_CLASS(klass)->check = check;
  gst_cl_transform_class_add_pads(klass, CAPS, CAPS);
  gst_cl_analyser_class_set_kind(klass, "geometry");
  gst_cl_analyser_class_add_fields(klass, "distance dx dy angle", NULL);
  gst_cl_class_set_role(klass, GST_CL_ROLE_MEASURE);
  gst_cl_class_set_usual(klass, "expect between mm-per-pixel");
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "Distance and angle", "Filter/Analyzer/Video",
      "Measures between the points, circles or edges that two elements have found", GST_CL_AUTHOR);

  gst_cl_install(klass, GstClGeometry, between,
                 g_param_spec_string("between", "Between", "A,B: the names of two earlier elements",
                                     NULL, GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClGeometry, mm_per_pixel,
                 g_param_spec_double("mm-per-pixel", "Millimetres a pixel",
                                     "With 0, that of the two elements or of clrectify, if any", 0,
                                     1e6, 0, GST_CL_LIVE));
}
