/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "draw/captions.h"

#include "clinspect/clinspect.h"

/* More could not be read, and finding room for a caption looks at all the others. */
#define MAX_CAPTIONS 256
#define MAX_REASONS 6

typedef struct {
  gchar *text;
  GstVideoRectangle box;
  GstVideoRectangle rectangle; /* empty until it has one */
} Caption;

struct GstClCaptions {
  GstVideoFrame *frame;
  gint font_size, bit_depth;
  GArray *list;
};

GstClCaptions *gst_cl_captions_new(GstVideoFrame *frame, gint font_size, gint bit_depth) {
  const GstClCaptions self = {frame, font_size, bit_depth,
                              g_array_new(FALSE, FALSE, sizeof(Caption))};
  return g_memdup2(&self, sizeof self);
}

static gchar *one_line(gchar *text) {
  return g_strstrip(g_strdelimit(text, "\t\r\n", ' '));
}

void gst_cl_captions_add(GstClCaptions *self, GstVideoRectangle box, gchar *text) {
  if (self->list->len < MAX_CAPTIONS)
    g_array_append_vals(self->list, &(Caption){one_line(text), box}, 1);
  else
    g_free(text);
}

/* White on `ground`; on a grey frame, where all colours are white, black on it. */
static void write_on(const GstClCaptions *self, GstVideoRectangle rectangle, const gchar *text,
                     gint size, guint32 ground) {
  const gboolean is_white = ground && GST_VIDEO_INFO_IS_GRAY(&self->frame->info);
  const GstClInk back = gst_cl_canvas_ink(self->frame, ground, self->bit_depth);
  const GstClInk front = gst_cl_canvas_ink(self->frame, is_white ? 0 : 0xffffff, self->bit_depth);
  gst_cl_canvas_fill(self->frame, rectangle, &back);
  gst_cl_canvas_write(self->frame, rectangle, text, size, &front);
}

/* Returns where the next one starts. */
static gint write_row(GstClCaptions *self, gint top, gchar *text, gint size, guint32 ground) {
  Caption row = {.rectangle = gst_cl_canvas_measure(one_line(text), size)};
  row.rectangle.y = top;
  write_on(self, row.rectangle, text, size, ground);
  g_array_append_val(self->list, row);
  return top + row.rectangle.h;
}

void gst_cl_captions_write_verdict(GstClCaptions *self, GstBuffer *buffer) {
  static const guint32 grounds[] = {[GST_CL_VERDICT_UNKNOWN] = 0xa06800,
                                    [GST_CL_VERDICT_PASS] = 0x108030,
                                    [GST_CL_VERDICT_FAIL] = 0xd02010};
  const GstClVerdict verdict = gst_cl_buffer_get_verdict(buffer);
  g_autofree gchar *word = g_ascii_strup(gst_cl_verdict_get_name(verdict), -1);
  g_auto(GStrv) reasons = gst_cl_buffer_get_reasons(buffer);
  const guint count = g_strv_length(reasons);

  gint top = write_row(self, 0, word, 2 * self->font_size, grounds[verdict]);
  for (guint i = 0; i < MIN(count, MAX_REASONS); i++)
    top = write_row(self, top, reasons[i], self->font_size, 0);
  if (count > MAX_REASONS) {
    g_autofree gchar *rest = g_strdup_printf("and %u more", count - MAX_REASONS);
    write_row(self, top, rest, self->font_size, 0);
  }
}

static gboolean overlap(const GstVideoRectangle *a, const GstVideoRectangle *b) {
  return MAX(a->x, b->x) < MIN(a->x + a->w, b->x + b->w) &&
         MAX(a->y, b->y) < MIN(a->y + a->h, b->y + b->h);
}

/* A caption may lie in a larger box, but hides neither a smaller one nor another caption. */
static gboolean is_free(const GstClCaptions *self, const GstVideoRectangle *rectangle) {
  for (guint i = 0; i < self->list->len; i++) {
    const Caption *other = &g_array_index(self->list, Caption, i);
    if (overlap(rectangle, &other->rectangle) ||
        (other->box.h < 3 * rectangle->h && overlap(rectangle, &other->box)))
      return FALSE;
  }
  return TRUE;
}

/* Tries above the box, below it, and inside its top. */
static gboolean find_room(const GstClCaptions *self, Caption *caption) {
  const GstVideoInfo *info = &self->frame->info;
  const GstVideoRectangle box = caption->box;
  GstVideoRectangle rectangle = gst_cl_canvas_measure(caption->text, self->font_size);
  const gint rows[] = {box.y - rectangle.h, box.y + box.h, box.y};
  rectangle.x = MAX(0, MIN(box.x, info->width - rectangle.w));
  for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
    rectangle.y = rows[i];
    if (rectangle.y >= 0 && rectangle.y + rectangle.h <= info->height &&
        is_free(self, &rectangle)) {
      caption->rectangle = rectangle;
      return TRUE;
    }
  }
  return FALSE;
}

void gst_cl_captions_finish(GstClCaptions *self) {
  for (guint i = 0; i < self->list->len; i++) {
    Caption *caption = &g_array_index(self->list, Caption, i);
    if (caption->text && *caption->text && find_room(self, caption))
      write_on(self, caption->rectangle, caption->text, self->font_size, 0);
    g_free(caption->text);
  }
  g_array_unref(self->list);
  g_free(self);
}
