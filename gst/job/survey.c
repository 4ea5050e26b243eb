/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "job/survey.h"

#include <gst/video/video.h>
#include <math.h>

#include "job/sampling.h"

/* Pixels that are looked at, along each side. */
#define PROBES 96
/* A mask has few levels, or is nearly all black and white. A photograph is far from both. */
#define MASK_LEVELS 8
#define MASK_EXTREMES 0.97
#define PHOTO_LEVELS 16
#define PHOTO_EXTREMES 0.7
/* Pictures that were cropped by hand differ a little. clnovelty takes this much stretch. */
#define MOST_STRETCH 1.15
#define MOST_SCALE 1.3

typedef struct {
  gint width, height;
  gboolean is_deep, has_colour_planes, has_colour;
  gboolean is_mask, is_photo;
  gboolean is_chosen;
  gchar *oddity;
} Summary;

struct GstClSurvey {
  GArray *summaries, *signatures;
};

static Summary *summary_at(const GstClSurvey *self, guint index) {
  return &g_array_index(self->summaries, Summary, index);
}

GstClSurvey *gst_cl_survey_new(void) {
  GstClSurvey *self = g_new(GstClSurvey, 1);
  *self = (GstClSurvey){g_array_new(FALSE, FALSE, sizeof(Summary)),
                        g_array_new(FALSE, FALSE, sizeof(GstClSignature))};
  return self;
}

void gst_cl_survey_free(GstClSurvey *self) {
  for (guint i = 0; i < self->summaries->len; i++)
    g_free(summary_at(self, i)->oddity);
  g_array_unref(self->summaries);
  g_array_unref(self->signatures);
  g_free(self);
}

static void summarise(GstVideoFrame *frame, Summary *summary, GstClSignature *signature) {
  const GstVideoFormatInfo *format = frame->info.finfo;
  const gint width = frame->info.width, height = frame->info.height;
  const gboolean is_wide = gst_video_format_get_info(format->unpack_format)->bits > 8;
  const gboolean is_rgb = GST_VIDEO_FORMAT_INFO_IS_RGB(format);
  *summary = (Summary){width, height, format->bits > 8, !GST_VIDEO_FORMAT_INFO_IS_GRAY(format)};
  g_autofree guint16 *row = g_new0(guint16, 4 * ((gsize)width + 8));
  g_autoptr(GHashTable) levels = g_hash_table_new(NULL, NULL);
  gint extremes = 0;
  for (gint y = 0; y < PROBES; y++) {
    format->unpack_func(format, GST_VIDEO_PACK_FLAG_NONE, row, frame->data, frame->info.stride, 0,
                        (2 * y + 1) * height / (2 * PROBES), width);
    for (gint x = 0; x < PROBES; x++) {
      const gint at = 4 * ((2 * x + 1) * width / (2 * PROBES)) + 1;
      gfloat *block =
          signature->blocks[y * GST_CL_SIGNATURE_SIDE / PROBES][x * GST_CL_SIGNATURE_SIDE / PROBES];
      gint pixel[3];
      for (gint c = 0; c < 3; c++) {
        pixel[c] = is_wide ? row[at + c] : 257 * ((const guint8 *)row)[at + c];
        block[c] += (gfloat)pixel[c] / G_MAXUINT16;
      }
      summary->has_colour |= is_rgb && (pixel[0] != pixel[1] || pixel[1] != pixel[2]);
      const gint level = is_rgb ? (pixel[0] + pixel[1] + pixel[2]) / 3 : pixel[0];
      extremes += level == 0 || level == G_MAXUINT16;
      if (g_hash_table_size(levels) < PHOTO_LEVELS)
        g_hash_table_add(levels, GINT_TO_POINTER(level));
    }
  }
  const gdouble share = (gdouble)extremes / (PROBES * PROBES);
  summary->is_mask = g_hash_table_size(levels) <= MASK_LEVELS || share >= MASK_EXTREMES;
  summary->is_photo = g_hash_table_size(levels) >= PHOTO_LEVELS && share < PHOTO_EXTREMES;
}

void gst_cl_survey_add(GstClSurvey *self, GstSample *sample) {
  Summary summary = {1, 1, .has_colour_planes = TRUE};
  GstClSignature signature = {0};
  GstCaps *caps = gst_sample_get_caps(sample);
  GstVideoInfo info;
  GstVideoFrame frame;
  if (gst_structure_has_name(gst_caps_get_structure(caps, 0), "video/x-raw") &&
      gst_video_info_from_caps(&info, caps) && info.finfo->unpack_func &&
      gst_video_frame_map(&frame, &info, gst_sample_get_buffer(sample), GST_MAP_READ)) {
    summarise(&frame, &summary, &signature);
    gst_video_frame_unmap(&frame);
  }
  g_array_append_val(self->summaries, summary);
  g_array_append_val(self->signatures, signature);
}

/* Odd pictures */

/* The share of the pictures that are not odd so far for which a flag is set. */
static gdouble share_with(const GstClSurvey *self, gsize flag) {
  guint count = 0, all = 0;
  for (guint i = 0; i < self->summaries->len; i++) {
    const Summary *summary = summary_at(self, i);
    all += !summary->oddity;
    count += !summary->oddity && G_STRUCT_MEMBER(gboolean, summary, flag);
  }
  return (gdouble)count / MAX(all, 1);
}

static void mark_unless(GstClSurvey *self, gsize flag, gboolean wanted, const gchar *oddity) {
  for (guint i = 0; i < self->summaries->len; i++) {
    Summary *summary = summary_at(self, i);
    if (!summary->oddity && G_STRUCT_MEMBER(gboolean, summary, flag) != wanted)
      summary->oddity = g_strdup(oddity);
  }
}

gboolean gst_cl_sizes_fit(gint width, gint height, gint usual_width, gint usual_height) {
  const gdouble wider = (gdouble)width / usual_width, taller = (gdouble)height / usual_height;
  return fmax(wider / taller, taller / wider) <= MOST_STRETCH &&
         fmax(wider, 1 / wider) <= MOST_SCALE;
}

static gboolean fits(const Summary *a, const Summary *b) {
  return gst_cl_sizes_fit(a->width, a->height, b->width, b->height);
}

static void mark_other_sizes(GstClSurvey *self, const Summary *usual) {
  for (guint i = 0; i < self->summaries->len; i++) {
    Summary *summary = summary_at(self, i);
    if (!summary->oddity && !fits(summary, usual))
      summary->oddity =
          g_strdup_printf("it has %dx%d pixels, and the others have %dx%d", summary->width,
                          summary->height, usual->width, usual->height);
  }
}

/* Each picture can have a thumbnail or two, so of the common sizes it takes the largest. */
static const Summary *find_usual_size(const GstClSurvey *self) {
  const guint count = self->summaries->len, step = count / 1000 + 1;
  const Summary *best = NULL;
  gdouble most = 0;
  for (guint i = 0; i < count; i++) {
    const Summary *summary = summary_at(self, i);
    guint like = 0;
    for (guint k = i % step; k < count && !summary->oddity; k += step)
      like += !summary_at(self, k)->oddity && fits(summary_at(self, k), summary);
    const gdouble merit = like * pow((gdouble)summary->width * summary->height, 0.25);
    best = merit > most ? summary : best;
    most = fmax(most, merit);
  }
  return best;
}

void gst_cl_survey_find_odd(GstClSurvey *self) {
  if (share_with(self, offsetof(Summary, is_photo)) >= 0.2)
    mark_unless(self, offsetof(Summary, is_mask), FALSE, "it is blank, or a mask");
  const Summary *usual = find_usual_size(self);
  if (!usual)
    return;
  mark_other_sizes(self, usual);
  /* The first one sets the model's shape. */
  for (usual = summary_at(self, 0); usual->oddity;)
    usual++;
  mark_other_sizes(self, usual);

  /* A job that is blind to colour or to fine levels would pass what these pictures could show. */
  const gboolean deep = share_with(self, offsetof(Summary, is_deep)) >= 0.5;
  mark_unless(self, offsetof(Summary, is_deep), deep,
              deep ? "it has 8 bits, and the others have 16" : "it has 16 bits, and most have 8");
  const gboolean colour = share_with(self, offsetof(Summary, has_colour)) >= 0.25;
  mark_unless(self, offsetof(Summary, has_colour), colour,
              colour ? "it is grey, and others are in colour"
                     : "it is in colour, and most are grey");
}

const gchar *gst_cl_survey_get_oddity(const GstClSurvey *self, guint frame) {
  return summary_at(self, frame)->oddity;
}

/* Choosing */

guint gst_cl_survey_choose(GstClSurvey *self, guint most) {
  g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(guint));
  for (guint i = 0; i < self->summaries->len; i++)
    if (!summary_at(self, i)->oddity)
      g_array_append_val(frames, i);
  gst_cl_sample_variants((const GstClSignature *)self->signatures->data, frames, most);
  for (guint i = 0; i < frames->len; i++)
    summary_at(self, g_array_index(frames, guint, i))->is_chosen = TRUE;
  return frames->len;
}

gboolean gst_cl_survey_is_chosen(const GstClSurvey *self, guint frame) {
  return frame < self->summaries->len && summary_at(self, frame)->is_chosen;
}

gboolean gst_cl_survey_has_grey(const GstClSurvey *self) {
  for (guint i = 0; i < self->summaries->len; i++)
    if (summary_at(self, i)->is_chosen && !summary_at(self, i)->has_colour_planes)
      return TRUE;
  return FALSE;
}
