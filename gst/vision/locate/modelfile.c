/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/locate/modelfile.h"

#include "cl/error.h"
#include "files/picture.h"

static void note_warning(const GstClPicture *picture, GPtrArray *warnings) {
  if (picture->warning)
    g_ptr_array_add(warnings, g_strdup(picture->warning));
}

static gboolean apply_mask(const gchar *path, const GstClPicture *model, guint8 *inside,
                           GPtrArray *warnings, GError **error) {
  g_autoptr(GstClPicture) mask =
      gst_cl_picture_load(&(GstClPictureRequest){.role = "Model mask", .path = path}, error);
  if (!mask)
    return FALSE;
  if (mask->width != model->width || mask->height != model->height)
    return gst_cl_bad_setting(
        error, "%s is %dx%d but the model is %dx%d. Paint the mask on a copy of the model.",
        mask->name, mask->width, mask->height, model->width, model->height);
  g_autofree guint8 *counts = gst_cl_picture_mask(mask);
  for (gsize i = 0; i < (gsize)mask->width * mask->height; i++)
    inside[i] &= counts[i];
  note_warning(mask, warnings);
  return TRUE;
}

/* What the channel would make of the picture if it were a frame of the stream. */
static gfloat *select_plane(GstClPicture *picture, const GstClModelFile *file) {
  const gint channel = file->selection.channel;
  const gboolean in_colour = channel > GST_CL_CHANNEL_LUMA && !file->grey_stream;
  const gsize count = (gsize)picture->width * picture->height, step = in_colour ? count : 0;
  g_autofree gpointer planes =
      in_colour ? gst_cl_picture_rgb(picture) : gst_cl_picture_grey(picture, file->stream);
  gfloat *selected = g_new0(gfloat, count);
  for (gint plane = 0; plane < 3; plane++) {
    const gboolean distance = channel == GST_CL_CHANNEL_DISTANCE;
    const gfloat from = distance ? (file->selection.color >> (16 - 8 * plane) & 255) *
                                       (picture->bits == 8 ? 1 : 257)
                                 : 0;
    if (!distance && plane != MAX(channel - GST_CL_CHANNEL_RED, 0))
      continue;
    for (gsize i = 0; i < count; i++)
      selected[i] =
          fmaxf(selected[i], fabsf(gst_cl_picture_get(picture, planes, plane * step + i) - from));
  }
  return selected;
}

GstClPattern *gst_cl_pattern_load(const GstClModelFile *file, GPtrArray *warnings, GError **error) {
  if (!file->path) {
    gst_cl_bad_setting(error, "There is no model. Set model to a picture of the part.");
    return NULL;
  }
  g_autoptr(GstClPicture) picture =
      gst_cl_picture_load(&(GstClPictureRequest){.role = "Model", .path = file->path}, error);
  g_autofree guint8 *inside = picture ? gst_cl_picture_opaque(picture) : NULL;
  if (!picture || (file->mask && !apply_mask(file->mask, picture, inside, warnings, error)))
    return NULL;

  g_autofree gfloat *grey = select_plane(picture, file);
  note_warning(picture, warnings);
  return gst_cl_pattern_new(&(GstClModel){picture->name, picture->width, picture->height,
                                          (1 << picture->bits) - 1, grey, inside, !file->stream},
                            error);
}
