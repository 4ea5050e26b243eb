/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* giflib gives the indices of each frame's rectangle. They are painted here onto one RGBA picture,
 * over what the frames before have left. */
#include <gif_lib.h>
#include <string.h>

#include "files/animation.h"
#include "files/picture/reading.h"

typedef struct {
  GstClReading *reading;
  gsize position;
  GifFileType *file;
  GraphicsControlBlock control; /* of the frame that was found last */
  guint8 *background;           /* what the next frame is painted onto, or NULL for the picture */
} Gif;

static int give_bytes(GifFileType *file, GifByteType *bytes, int wanted) {
  Gif *self = file->UserData;
  const gsize count = MIN((gsize)wanted, self->reading->size - self->position);
  memcpy(bytes, self->reading->data + self->position, count);
  self->position += count;
  return (int)count;
}

static gboolean fail(const Gif *self, gint code) {
  const gchar *cause = GifErrorString(code);
  return gst_cl_reading_corrupt(self->reading, cause ? cause : "a frame is broken");
}

static gboolean read_extension(Gif *self) {
  gint code = 0;
  GifByteType *block = NULL;
  if (!DGifGetExtension(self->file, &code, &block))
    return FALSE;
  if (block && code == GRAPHICS_EXT_FUNC_CODE)
    DGifExtensionToGCB(block[0], block + 1, &self->control);
  while (block)
    if (!DGifGetExtensionNext(self->file, &block))
      return FALSE;
  return TRUE;
}

/* Returns FALSE at the file's end, and after an error. */
static gboolean find_frame(Gif *self) {
  self->control = (GraphicsControlBlock){.TransparentColor = NO_TRANSPARENT_COLOR};
  GifRecordType type = EXTENSION_RECORD_TYPE;
  while (type == EXTENSION_RECORD_TYPE)
    if (!DGifGetRecordType(self->file, &type) ||
        (type == EXTENSION_RECORD_TYPE && !read_extension(self)))
      return fail(self, self->file->Error);
  return type == IMAGE_DESC_RECORD_TYPE;
}

static gboolean paint_row(Gif *self, gint y, GifPixelType *indices) {
  const GstClPicture *picture = self->reading->picture;
  const GifImageDesc *area = &self->file->Image;
  const ColorMapObject *palette = area->ColorMap ? area->ColorMap : self->file->SColorMap;
  if (!DGifGetLine(self->file, indices, area->Width))
    return fail(self, self->file->Error);
  const gint width = y < picture->height ? MIN(area->Width, picture->width - area->Left) : 0;
  for (gint x = 0; x < width; x++) {
    const gsize at = 4 * ((gsize)y * picture->width + area->Left + x);
    if (self->control.DisposalMode == DISPOSE_BACKGROUND)
      memset(self->background + at, 0, 4);
    if (indices[x] == self->control.TransparentColor)
      continue;
    if (!palette || indices[x] >= palette->ColorCount)
      return gst_cl_reading_corrupt(self->reading, "a pixel names a colour that the palette lacks");
    const GifColorType *colour = &palette->Colors[indices[x]];
    memcpy((guint8 *)picture->samples + at,
           (guint8[]){colour->Red, colour->Green, colour->Blue, 255}, 4);
  }
  return TRUE;
}

static gboolean paint_frame(Gif *self) {
  static const struct { gint first, step; } passes[] = {{0, 8}, {4, 8}, {2, 4}, {1, 2}};
  GstClPicture *picture = self->reading->picture;
  const GifImageDesc *area = &self->file->Image;
  if (!DGifGetImageHeader(self->file))
    return fail(self, self->file->Error);
  if (self->background) {
    g_free(picture->samples);
    picture->samples = g_steal_pointer(&self->background);
  }
  if (self->control.DisposalMode == DISPOSE_BACKGROUND ||
      self->control.DisposalMode == DISPOSE_PREVIOUS)
    self->background = g_memdup2(picture->samples, 4 * gst_cl_picture_pixels(picture));

  g_autofree GifPixelType *indices = g_malloc0(area->Width + 1);
  for (gsize pass = 0; pass < (area->Interlace ? G_N_ELEMENTS(passes) : 1); pass++)
    for (gint y = passes[pass].first; y < area->Height;
         y += area->Interlace ? passes[pass].step : 1)
      if (!paint_row(self, area->Top + y, indices))
        return FALSE;
  return TRUE;
}

/* Goes as far as the first frame. */
static gboolean open_gif(Gif *self) {
  gint code = 0;
  if (!(self->file = DGifOpen(self, give_bytes, &code)))
    return fail(self, code);
  return gst_cl_reading_offer_size(self->reading, self->file->SWidth, self->file->SHeight) &&
         (find_frame(self) || gst_cl_reading_corrupt(self->reading, "it has no frame")) &&
         gst_cl_reading_allocate(self->reading, 4, 8);
}

static void close_gif(Gif *self) {
  if (self->file)
    DGifCloseFile(self->file, NULL);
  g_free(self->background);
}

void gst_cl_read_gif(GstClReading *reading) {
  Gif gif = {reading};
  reading->picture->animated = open_gif(&gif) && paint_frame(&gif) && find_frame(&gif);
  close_gif(&gif);
}

/* Animations */

struct GstClAnimation {
  GstClPictureRequest request;
  GstClReading reading;
  Gif gif;
  gboolean has_frame;
  GstClockTime time;
};

GstClAnimation *gst_cl_animation_open(const gchar *path) {
  const GstClPictureRequest request = {"Video", path};
  g_autoptr(GBytes) bytes = gst_cl_read_file(request.role, path, NULL);
  g_autoptr(GstClPicture) first = bytes ? gst_cl_picture_decode(bytes, &request, NULL) : NULL;
  if (!first || !first->animated || memcmp(g_bytes_get_data(bytes, NULL), "GIF", 3) != 0)
    return NULL;
  g_clear_pointer(&first->samples, g_free);
  GstClAnimation *self = g_new0(GstClAnimation, 1);
  self->reading = (GstClReading){&self->request, g_steal_pointer(&bytes), .format = "GIF",
                                 .picture = g_steal_pointer(&first)};
  self->reading.data = g_bytes_get_data(self->reading.bytes, &self->reading.size);
  self->gif.reading = &self->reading;
  self->has_frame = open_gif(&self->gif);
  return self;
}

GstSample *gst_cl_animation_next(GstClAnimation *self, GError **error) {
  if (!self->has_frame || !paint_frame(&self->gif)) {
    self->has_frame = FALSE;
    if (self->reading.error)
      g_propagate_error(error, g_error_copy(self->reading.error));
    return NULL;
  }
  GstSample *frame = gst_cl_picture_to_sample(self->reading.picture, TRUE, NULL);
  GstBuffer *buffer = gst_sample_get_buffer(frame);
  /* In hundredths of a second. Players take 0 as a tenth, and show no frame for less than two. */
  const gint delay = self->gif.control.DelayTime;
  buffer->pts = self->time;
  self->time += (delay == 0 ? 10 : MAX(delay, 2)) * (GST_SECOND / 100);
  buffer->duration = self->time - buffer->pts;
  self->has_frame = find_frame(&self->gif);
  return frame;
}

void gst_cl_animation_free(GstClAnimation *self) {
  close_gif(&self->gif);
  g_clear_error(&self->reading.error);
  gst_cl_picture_free(self->reading.picture);
  g_bytes_unref(self->reading.bytes);
  g_free(self);
}
