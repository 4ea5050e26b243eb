/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdio.h>

#include "cli.h"
#include "job/examples.h"
#include "teach/maps.h"
#include "web/jpeg.h"
#include "web/lookup.h"
#include "web/worker/worker.h"

#define LONGEST_SIDE 4096

/* Where in the frame the part was cut out. */
#define FIXTURE(field)                                                                             \
  "(SELECT value ->> '" field "' FROM json_each(line, '$.results') "                               \
  "WHERE value ->> 'kind' = 'fixture')"

static gchar *look_up(gchar **arguments, const gchar *column) {
  return lookup_part(arguments[0], g_ascii_strtoull(arguments[1], NULL, 10), column);
}

static gdouble look_up_number(gchar **arguments, const gchar *column) {
  g_autofree gchar *text = look_up(arguments, column);
  return text ? g_ascii_strtod(text, NULL) : NAN;
}

static gchar *find_original(gchar **arguments, guint *page, GError **error) {
  g_autofree gchar *name = look_up(arguments, "original");
  *page = (guint)fmax(0, look_up_number(arguments, "line ->> 'page'"));
  if (!name)
    cli_fail(error, "The run has no original of this part.");
  return name ? g_canonicalize_filename(name, arguments[0]) : NULL;
}

static gboolean put_jpeg(gconstpointer data, gsize size, GError **error) {
  return fwrite(data, 1, size, stdout) == size || cli_fail(error, "The picture cannot be sent.");
}

gboolean worker_draw_original(gchar **arguments, GError **error) {
  guint page;
  g_autofree gchar *path = find_original(arguments, &page, error);
  g_autoptr(GstSample) frame = path ? gst_cl_example_load(path, page, error) : NULL;
  if (!frame)
    return FALSE;
  g_autoptr(GBytes) jpeg = jpeg_of_frame(frame, LONGEST_SIDE, &(gint){1});
  return jpeg ? put_jpeg(g_bytes_get_data(jpeg, NULL), g_bytes_get_size(jpeg), error)
              : cli_fail(error, "The original cannot be shown.");
}

gboolean worker_draw_map(gchar **arguments, GError **error) {
  guint page;
  g_autofree gchar *path = find_original(arguments, &page, error);
  g_autoptr(GstClDocument) job = path ? gst_cl_document_load(arguments[2], error) : NULL;
  if (!job)
    return FALSE;
  g_autofree gchar *name = gst_cl_document_dup_name(job), *judge = look_up(arguments, "job");
  if (g_strcmp0(name, judge) != 0)
    return cli_fail(error, "A map needs the job that judged this part to be running.");

  const gdouble x = look_up_number(arguments, FIXTURE("cx"));
  const GstClKeptPart part = {"The part", path, page,
                              !isnan(x),  x,    look_up_number(arguments, FIXTURE("cy"))};
  g_autoptr(GstClEvaluation) evaluation = gst_cl_evaluation_new(job, NULL, NULL, error);
  if (!evaluation || !gst_cl_evaluation_add_part(evaluation, &part, (GstClTruth){0}, error))
    return FALSE;
  g_autoptr(Maps) maps = maps_new(evaluation);
  g_autofree gchar *uri =
      maps ? maps_draw(maps, &g_array_index(evaluation->outcomes, GstClOutcome, 0)) : NULL;
  if (!uri)
    return cli_fail(error, "The job gives no map of this part.");
  gsize size;
  const guchar *jpeg = g_base64_decode_inplace(strchr(uri, ',') + 1, &size);
  return put_jpeg(jpeg, size, error);
}
