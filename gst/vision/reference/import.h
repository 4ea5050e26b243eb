/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Imports a reference from a picture, a saved reference or another stream's frame, after checking
 * that it fits the stream that it will judge. */
#pragma once

#include "vision/colour/colour.h"
#include "vision/reference/reference.h"

typedef struct {
  GstClQueue *queue;
  const GstVideoInfo *info;
  GstClMosaic mosaic;
  GstClSelection selection;
  GstClFormat format; /* of the selected planes */
} GstClStream;

/* Brings in one frame at a time. A zeroed one is ready. */
typedef struct {
  GstClUploader *uploader;
  GstSample *sample; /* that it may still be reading */
} GstClImporter;

/* The frame before must be done with. `converted` is working memory, which importers may share. */
gboolean gst_cl_importer_take(GstClImporter *self, GstClReference *reference,
                              const GstClStream *stream, GstSample *sample, GstClFrame *converted,
                              GError **error);
void gst_cl_importer_clear(GstClImporter *self);

/* What learning from this stream gives, but for its frames and sums. */
GstClLearned gst_cl_stream_describe(const GstClStream *stream);

/* The channel that it was learned with. */
GstClSelection gst_cl_learned_selection(const GstClLearned *learned);

/* Whether it may judge the stream. `name` begins the message, and `advice` ends it. */
gboolean gst_cl_learned_fits(const GstClLearned *learned, const GstClStream *stream,
                             const gchar *name, const gchar *advice, GError **error);

/* Whether a file is a readable picture or saved reference, of any size. */
gboolean gst_cl_reference_check_file(const gchar *path, GError **error);

/* What a file is compared with under channel=auto. */
typedef struct {
  GstClSelection selection;
  gboolean nearly_grey; /* so that it can judge a grey stream too, by its luma */
} GstClFileColour;

/* For a stream of this size. With 0 it is for any size, and a large picture is taken to have colour
 * without being decoded. A file that cannot be read gives luma. */
GstClFileColour gst_cl_reference_file_colour(const gchar *path, gint width, gint height);

/* Reads one, and waits for the queue. It may set `warning`. */
gboolean gst_cl_reference_load(GstClReference *self, const GstClStream *stream, const gchar *path,
                               gchar **warning, GError **error);
