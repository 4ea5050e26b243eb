/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/reference/comparison.h"

#include <math.h>

static GstClProgram *program_for(const GstClCompareInput *input, gint tiles) {
  return gst_cl_shifts_program(input->regions->queue, "reference/difference.cl",
                               &input->frame->format, tiles);
}

static GstClGrid patches_of(const GstClCompareInput *input) {
  return gst_cl_patches_of(input->regions->queue, &input->frame->format);
}

static GstClRule rule_of(const GstClRegionSettings *settings) {
  return (GstClRule){.dark = settings->polarity != GST_CL_POLARITY_BRIGHT,
                     .bright = settings->polarity != GST_CL_POLARITY_DARK,
                     .threshold = settings->threshold,
                     .min_score = settings->min_score};
}

/* Registration */

/* Tiles would leave seams that a smooth field cannot mend, so flex takes their place. */
static GstClShifts register_frame(GstClComparison *self, const GstClReference *reference,
                                  const GstClTolerances *tolerances,
                                  const GstClCompareInput *input) {
  GstClQueue *queue = input->regions->queue;
  const gboolean flexes = tolerances->flex > 0;
  const GstClShifts shifts =
      gst_cl_align(&self->alignment, queue, input->frame, reference,
                   (GstClAlignSettings){tolerances->align, flexes ? 1 : tolerances->align_tiles,
                                        .rough = flexes});
  if (flexes)
    gst_cl_flex_measure(&self->flex, queue, input->frame, reference, shifts, tolerances->flex,
                        tolerances->normalize || tolerances->shadows);
  return shifts;
}

/* The centre is bent only if the light is fitted to it. */
static GstClBand bent(GstClComparison *self, GstClQueue *queue, const GstClBand *band,
                      const GstClBuffer *sides, gboolean lit) {
  if (band->low == band->high) {
    gst_cl_flex_bend(&self->flex, queue, band->low, sides, &self->low, &self->high);
    return (GstClBand){&self->low, &self->low, &self->high};
  }
  gst_cl_flex_bend(&self->flex, queue, band->low, sides, &self->low, NULL);
  gst_cl_flex_bend(&self->flex, queue, band->high, sides, NULL, &self->high);
  if (lit)
    gst_cl_flex_bend(&self->flex, queue, band->centre, sides, &self->centre, NULL);
  return (GstClBand){&self->centre, &self->low, &self->high};
}

static const GstClFrame *straightened(GstClComparison *self, const GstClTolerances *tolerances,
                                      const GstClCompareInput *input) {
  if (!tolerances->flex)
    return input->frame;
  gst_cl_flex_straighten(&self->flex, input->regions->queue, input->frame, &self->straightened);
  return &self->straightened;
}

static GstClBuffer *light(GstClComparison *self, const GstClFrame *centre, GstClShifts shifts,
                          const GstClTolerances *tolerances, const GstClCompareInput *input) {
  GstClQueue *queue = input->regions->queue;
  const GstClRegionSettings *settings = &input->stage->settings;
  const gint side = settings->sizes.min_width;
  if (tolerances->shadows)
    return gst_cl_light_blocks(&self->lighting, queue, input->frame, centre, shifts,
                               settings->threshold);
  self->lighting.remembers = FALSE;
  if (!tolerances->normalize)
    return &self->lighting.fit;
  return gst_cl_light_frame(
      &self->lighting, queue, input->frame, centre, shifts, input->stage->area,
      (GstClLightRound){.threshold = settings->threshold,
                        .least_area = MAX(settings->sizes.min_area, side * side),
                        .displaced = tolerances->edge_tolerance > 0});
}

/* Comparing */

static void subtract(const GstClCompareInput *input, const GstClFrame *reference) {
  const GstClRule rule = rule_of(&input->stage->settings);
  if (!input->stage->detect && input->stage->flagging.paint == GST_CL_PAINT_MAP && rule.dark &&
      rule.bright && gst_cl_format_planes(&reference->format) == 1)
    gst_cl_launch(program_for(input, 0), "only_difference",
                  gst_cl_items(input->regions->queue->tiling.serial ? 1 : patches_of(input).x,
                               patches_of(input).y),
                  GST_CL_FRAME(input->frame), GST_CL_FRAME(input->stage->out),
                  GST_CL_FRAME(reference));
  else
    gst_cl_launch(program_for(input, 0), "difference", patches_of(input),
                  GST_CL_PLANES(input->frame), GST_CL_STAGE(input->stage), GST_CL_PLANES(reference),
                  GST_CL_STRUCT(&rule));
}

void gst_cl_compare_with_itself(const GstClCompareInput *input) {
  subtract(input, input->frame);
}

static gboolean lies_near_border(const GstClRegions *regions, gint margin) {
  const GstClFormat *format = &regions->format;
  return !gst_cl_area_meets(
      &regions->area, format,
      (GstVideoRectangle){margin, margin, format->width - 2 * margin, format->height - 2 * margin});
}

GstClFindings gst_cl_compare(GstClComparison *self, GstClReference *reference,
                             const GstClTolerances *tolerances, const GstClCompareInput *input) {
  GstClQueue *queue = input->regions->queue;
  const GstClBand band = gst_cl_reference_band(
      reference, queue, (gint)lround(100 * tolerances->sigma), tolerances->edge_tolerance);
  const GstClShifts shifts = register_frame(self, reference, tolerances, input);
  GstClRule rule = rule_of(&input->stage->settings);
  rule.lights = tolerances->shadows     ? GST_CL_LIGHT_BY_BLOCK
                : tolerances->normalize ? GST_CL_ONE_LIGHT
                                        : GST_CL_SAME_LIGHT;
  const GstClBuffer *sides = shifts.tiles || tolerances->flex
                                 ? gst_cl_reference_sides(reference, queue, &band)
                                 : &(GstClBuffer){0};
  const GstClBand under =
      tolerances->flex ? bent(self, queue, &band, sides, rule.lights != GST_CL_SAME_LIGHT) : band;
  GstClBuffer *lights = light(self, under.centre, shifts, tolerances, input);
  rule.tiles = shifts.tiles;
  rule.banded = under.low != under.high;
  if (rule.banded || rule.tiles || rule.lights != GST_CL_SAME_LIGHT)
    gst_cl_launch(program_for(input, rule.tiles), "distance_from_band", patches_of(input),
                  GST_CL_PLANES(input->frame), GST_CL_STAGE(input->stage), GST_CL_PLANES(under.low),
                  GST_CL_PLANES(under.high), GST_CL_BUFFER(shifts.buffer), GST_CL_BUFFER(sides),
                  GST_CL_BUFFER(lights), GST_CL_STRUCT(&rule));
  else
    subtract(input, band.centre);

  GstClFindings findings = {0};
  if (tolerances->flex && lies_near_border(input->regions, tolerances->align + tolerances->flex))
    findings.field = gst_cl_flex_read(&self->flex, queue);
  if (shifts.tiles)
    findings.shift = gst_cl_queue_read(queue, shifts.buffer, sizeof(GstClShift));
  if (rule.lights == GST_CL_ONE_LIGHT)
    findings.fit = gst_cl_queue_read(queue, lights, sizeof(GstClLightFit));
  if (input->stage->detect)
    findings.headroom =
        gst_cl_headroom_ask(&self->headroom, input->regions, &input->stage->settings.sizes, &band,
                            reference->version, lights, rule);
  if (input->follow)
    gst_cl_reference_follow(reference, queue, straightened(self, tolerances, input), &band, shifts,
                            lights, rule,
                            (GstClFollowing){(cl_float)tolerances->adapt, tolerances->settle});
  return findings;
}

void gst_cl_comparison_learn(GstClComparison *self, GstClReference *reference,
                             const GstClTolerances *tolerances, const GstClCompareInput *input) {
  static const GstClTolerances none = {0};
  if (reference->state != GST_CL_REFERENCE_LEARNING)
    tolerances = &none;
  const GstClShifts shifts = register_frame(self, reference, tolerances, input);
  gst_cl_reference_learn(reference, input->regions->queue, straightened(self, tolerances, input),
                         shifts);
}

/* Collecting */

static void collect_shift(const GstClShift *shift, GstClResult *result) {
  gst_structure_set(result->fields, "shift-x", G_TYPE_INT, shift->x, "shift-y", G_TYPE_INT,
                    shift->y, NULL);
  if (shift->exceeded) {
    gst_structure_set(result->fields, "shift-exceeded", G_TYPE_BOOLEAN, TRUE, NULL);
    gst_cl_result_blind(result, "The search for a shift ran out: the part lies further off than "
                                "\"align\" allows. Raise it.");
  }
}

static void check_cover(const GstClFindings *findings, const GstClRegions *regions,
                        GstClResult *result) {
  const GstClShift shift = findings->shift ? *findings->shift : (GstClShift){0};
  const GstVideoRectangle covered = gst_cl_flex_narrow(
      findings->field,
      (GstVideoRectangle){shift.x, shift.y, regions->format.width, regions->format.height});
  if (!gst_cl_area_meets(&regions->area, &regions->format, covered))
    gst_cl_result_blind(result,
                        "A shift of %d,%d%s no reference under the roi and the mask. Inspect "
                        "further from the border.",
                        shift.x, shift.y, findings->field.count ? " and a bend leave" : " leaves");
}

void gst_cl_comparison_collect(GstClComparison *self, const GstClFindings *findings,
                               const GstClRegions *regions, GstClResult *result) {
  const GstClLightFit *fit = findings->fit;
  if (findings->shift)
    collect_shift(findings->shift, result);
  if (findings->shift || findings->field.count)
    check_cover(findings, regions, result);
  if (fit)
    gst_structure_set(result->fields, "gain", G_TYPE_DOUBLE,
                      (gdouble)fit->light.gain / GST_CL_UNIT_GAIN, "offset", G_TYPE_INT,
                      fit->light.offset, NULL);
  if (fit && fit->featureless)
    gst_cl_result_blind(
        result,
        "The frame lacks features of the reference, which its light makes too faint to flag.");
  if (!gst_cl_headroom_suffices(&self->headroom, regions, &findings->headroom) && !result->count &&
      !result->detections->len)
    gst_cl_result_blind(
        result,
        "No frame could fail: too little of the reference's band is more than the threshold from "
        "black or white. Lower threshold, min-score, edge-tolerance or sigma.");
}

void gst_cl_comparison_reset(GstClComparison *self) {
  self->lighting.remembers = FALSE;
  self->headroom.known = (GstClHeadroomKey){0};
}

void gst_cl_comparison_clear(GstClComparison *self, GstClQueue *queue) {
  gst_cl_alignment_clear(&self->alignment);
  gst_cl_flex_clear(&self->flex, queue);
  gst_cl_lighting_clear(&self->lighting);
  gst_cl_headroom_clear(&self->headroom);
  GstClFrame *frames[] = {&self->centre, &self->low, &self->high, &self->straightened};
  for (guint i = 0; i < G_N_ELEMENTS(frames); i++)
    gst_cl_frame_release(queue, frames[i]);
}
