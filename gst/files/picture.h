/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads picture files exactly as they are stored: no gamma, colour profile or orientation is
 * applied. References, masks, models, training crops and inputs all come through here. Any thread
 * may read; a picture belongs to one. */
#pragma once

#include <gst/video/video.h>

#include "files/wholefile.h"

typedef struct {
  gint width, height;
  gint bits;        /* of a sample: 8 or 16 */
  gint channels;    /* 1: grey; 2: grey, alpha; 3: R, G, B; 4: R, G, B, alpha */
  gpointer samples; /* guint8 or guint16, pixel after pixel, with no padding between rows */
  guint white;      /* the largest sample that the file could hold: 4095 for 12 bits kept in 16 */
  gpointer luma;    /* one plane, if the file stores colour as luma and chroma. Else NULL */
  gboolean lossy;
  guint pages;       /* in the file, at least 1 */
  gboolean animated; /* further frames follow, which cannot be read as pages */
  gchar *name;       /* for messages: Mask "lid.png" */
  gchar *warning;    /* for the user, or NULL. The calls below add to it, so post it after them */
} GstClPicture;

typedef struct {
  const gchar *role; /* such as "Mask": it begins each message */
  const gchar *path;
  gint width, height;    /* the stream's, if the picture must match. Another size is not decoded */
  const gchar *advice;   /* ends the error about another size */
  guint page;            /* from 1. With 0 it is the first, with a warning if there are more */
  gboolean only_samples; /* no `luma` is wanted, which saves decoding a JPEG twice */
  gboolean skip_large;   /* above 16 megapixels only the header is read, and `samples` is NULL */
} GstClPictureRequest;

GstClPicture *gst_cl_picture_load(const GstClPictureRequest *request, GError **error);

/* The same from the file's contents: for many pages, or a file that might be something else. */
GstClPicture *gst_cl_picture_decode(GBytes *bytes, const GstClPictureRequest *request,
                                    GError **error);

/* Whether a file is a readable picture: for an element's start, when the stream's size is not known
 * yet. Of a picture above 16 megapixels only the header is looked at. */
gboolean gst_cl_picture_check(const gchar *role, const gchar *path, GError **error);

/* Whether a decoder would have to make up some of this JPEG's pixels. */
gboolean gst_cl_jpeg_is_damaged(const guint8 *data, gsize size);

/* Whether a file in a folder is meant as a picture: not hidden, and with a picture's extension. */
gboolean gst_cl_is_picture_name(const gchar *path);

void gst_cl_picture_free(GstClPicture *picture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClPicture, gst_cl_picture_free)

/* A frame of grey or RGB, which takes `info` and may take the picture's samples. Colour of more
 * than 8 bits becomes grey of its own depth, or with `needs_colour` RGB of 8 bits. */
GstSample *gst_cl_picture_to_sample(GstClPicture *picture, gboolean needs_colour,
                                    GstStructure *info);

/* The next four return planes of width x height, without padding, to be freed with g_free(). */

/* One plane of the picture's `bits`. Grey values are kept as they are, and so is stored luma unless
 * `stream` is RGB. RGB becomes
 * the luma that `stream`, if it is YUV, would have; if that is NULL or not YUV, it becomes
 * full-range BT.601 luma, so R = G = B stays that value. */
gpointer gst_cl_picture_grey(GstClPicture *picture, const GstVideoInfo *stream);

/* Three planes of the picture's `bits`, one after another: R, G, B. Grey is repeated. */
gpointer gst_cl_picture_rgb(const GstClPicture *picture);

/* 1 where a mask lets a pixel count, else 0. It counts where it is not black. In a lossy file it
 * must have half the brightest value; and of black paint on a clear layer, what is clear counts. */
guint8 *gst_cl_picture_mask(GstClPicture *picture);

/* 1 where the picture is at least half opaque, else 0. */
guint8 *gst_cl_picture_opaque(const GstClPicture *picture);

static inline gboolean gst_cl_picture_has_colour(const GstClPicture *picture) {
  return picture->channels >= 3;
}

static inline gboolean gst_cl_picture_has_alpha(const GstClPicture *picture) {
  return picture->channels % 2 == 0;
}

/* Element `index` of `values`, which are the picture's samples or planes made from them. */
static inline guint gst_cl_picture_get(const GstClPicture *picture, gconstpointer values,
                                       gsize index) {
  return picture->bits == 8 ? ((const guint8 *)values)[index] : ((const guint16 *)values)[index];
}
