/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a frame should look like, on the device: a picture, or what was learned from several. Either
 * can follow the scene. A zeroed one is empty. */
#pragma once

#include <gst/video/video.h>

#include "files/referencefile.h"
#include "vision/reference/planes.h"

#define GST_CL_MAX_EDGE_TOLERANCE 32
#define GST_CL_MAX_SETTLE G_MAXUINT16

typedef enum {
  GST_CL_REFERENCE_EMPTY,
  GST_CL_REFERENCE_PICTURE,
  GST_CL_REFERENCE_LEARNING,
  GST_CL_REFERENCE_LEARNED,
} GstClReferenceState;

/* The three are one frame unless there is a tolerance or a learned spread. */
typedef struct {
  const GstClFrame *centre, *low, *high;
} GstClBand;

/* How a frame lies against the reference. */
typedef struct {
  GstClBuffer *buffer; /* begins with the whole frame's GstClShift */
  gint tiles;          /* along each side; 0 if nothing is shifted */
} GstClShifts;

#define GST_CL_SHIFTS(shifts) GST_CL_BUFFER((shifts)->buffer), GST_CL_INT((shifts)->tiles)

typedef struct {
  GstClReferenceState state;
  gint frames;     /* learned so far */
  guint64 version; /* grows whenever the centre or the band changes */

  /* private */
  GstClFormat format;
  GstClFrame picture, followed;  /* the centre at first, and since it began to follow */
  GstClFrame spread[2], band[2]; /* low and high: as learned, and as last asked for */
  GstClBuffer sums, levels, ages, sides;
  guint64 sides_version;
  gboolean follows, has_spread, has_band;
  gint hundredths, tolerance;
  GstClChromaReach chroma;
} GstClReference;

/* Empties it, and keeps its memory for the next. */
void gst_cl_reference_forget(GstClReference *self);
void gst_cl_reference_clear(GstClReference *self, GstClQueue *queue);

/* Makes a copy of `frame` the reference. */
void gst_cl_reference_keep(GstClReference *self, GstClQueue *queue, const GstClFrame *frame);

/* For a colour PICTURE that was a frame of `own`, and will judge frames of `stream`. If their
 * chroma is sampled differently, colours differ along every sharp edge, so the band takes in the
 * chroma of each pixel's neighbours. */
void gst_cl_reference_allow_for_chroma(GstClReference *self, const GstVideoInfo *own,
                                       const GstVideoInfo *stream);

/* Adds a frame, or starts afresh with it as the centre unless the state is LEARNING. */
void gst_cl_reference_learn(GstClReference *self, GstClQueue *queue, const GstClFrame *frame,
                            GstClShifts shifts);

/* Ends learning. */
void gst_cl_reference_finish(GstClReference *self);

/* Both wait. The sums are laid out as in a GstClLearned; free them with g_free(). */
gpointer gst_cl_reference_get_sums(GstClReference *self, GstClQueue *queue, GError **error);
void gst_cl_reference_set_sums(GstClReference *self, GstClQueue *queue, const GstClFormat *format,
                               const GstClLearned *learned);

/* For a PICTURE or a LEARNED reference. Kernels run only if something has changed. */
GstClBand gst_cl_reference_band(GstClReference *self, GstClQueue *queue, gint sigma_hundredths,
                                gint tolerance);

/* A GstClSideRange for each side of each plane of the band that was last asked for. */
const GstClBuffer *gst_cl_reference_sides(GstClReference *self, GstClQueue *queue,
                                          const GstClBand *band);

/* Of a LEARNED reference, only after gst_cl_reference_band(). */
static inline const GstClFrame *gst_cl_reference_centre(const GstClReference *self) {
  return self->follows ? &self->followed : &self->picture;
}

/* Moves it towards a frame that has just been compared with `band`, by these lights and this rule.
 */
void gst_cl_reference_follow(GstClReference *self, GstClQueue *queue, const GstClFrame *frame,
                             const GstClBand *band, GstClShifts shifts, const GstClBuffer *lights,
                             GstClRule rule, GstClFollowing how);
