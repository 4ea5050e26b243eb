/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For applications that have frames and want verdicts, without a pipeline of their own.
 *
 * Call gst_init() first. Every function is for any thread. */
#pragma once

#include "clinspect.h"

G_BEGIN_DECLS

/**
 * GstClPart:
 *
 * One inspected part, with its verdict. It never changes, and may outlive its job.
 */
typedef struct _GstClPart GstClPart;

#define GST_TYPE_CL_PART (gst_cl_part_get_type())
GST_CL_API GType gst_cl_part_get_type(void);

/**
 * gst_cl_part_ref:
 * @part: a part
 *
 * Returns: (transfer full): @part
 */
GST_CL_API GstClPart *gst_cl_part_ref(GstClPart *part);
GST_CL_API void gst_cl_part_unref(GstClPart *part);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClPart, gst_cl_part_unref)

GST_CL_API GstClVerdict gst_cl_part_get_verdict(GstClPart *part);

/**
 * gst_cl_part_get_reasons:
 * @part: a part
 *
 * Returns: (transfer full) (array zero-terminated=1): why the verdict is not a pass; empty on a
 * pass
 */
GST_CL_API gchar **gst_cl_part_get_reasons(GstClPart *part);

GST_CL_API guint gst_cl_part_get_n_results(GstClPart *part);

/**
 * gst_cl_part_get_result:
 * @part: a part
 * @index: from 0, in the order of the job's elements
 *
 * Returns: (transfer none) (nullable): the result, or %NULL past the last
 */
GST_CL_API const GstStructure *gst_cl_part_get_result(GstClPart *part, guint index);

/**
 * gst_cl_part_get_map:
 * @part: a part
 * @area: (type gpointer) (nullable): room for the four numbers of gst_cl_part_get_map_area(), or
 * %NULL, which bindings must give
 * @columns: (out): the map's width
 * @rows: (out): its height
 *
 * Returns: (transfer full) (nullable): the anomaly map of the last element that gives one, as
 * floats, row by row, in which 1 is the threshold. %NULL if no element gives one.
 */
GST_CL_API GBytes *gst_cl_part_get_map(GstClPart *part, gint *area, gint *columns, gint *rows);

/**
 * gst_cl_part_get_map_area:
 * @part: a part
 * @x: (out): the left edge of the rectangle of the part's frame that the map covers
 * @y: (out): its top
 * @width: (out): its width
 * @height: (out): its height
 *
 * Returns: whether the part has a map
 */
GST_CL_API gboolean gst_cl_part_get_map_area(GstClPart *part, gint *x, gint *y, gint *width,
                                             gint *height);

/**
 * gst_cl_part_get_frame:
 * @part: a part
 *
 * Returns: (transfer none): the frame as it left the job, with the results on its buffer. If the
 * job cuts parts out, this is the cut-out.
 */
GST_CL_API GstSample *gst_cl_part_get_frame(GstClPart *part);

/**
 * gst_cl_part_get_original:
 * @part: a part
 *
 * Returns: (transfer none): the untouched sample that the part was found in
 */
GST_CL_API GstSample *gst_cl_part_get_original(GstClPart *part);

/**
 * gst_cl_part_get_line:
 * @part: a part
 *
 * Returns: (transfer none): the fields of the part's report line, with "job" and "revision"
 */
GST_CL_API const GstStructure *gst_cl_part_get_line(GstClPart *part);

/**
 * gst_cl_part_to_json:
 * @part: a part
 *
 * Returns: (transfer full): the report line as JSON, with a line feed
 */
GST_CL_API gchar *gst_cl_part_to_json(GstClPart *part);

/**
 * GstClJob:
 *
 * A job that is loaded and ready to inspect.
 */
#define GST_TYPE_CL_JOB (gst_cl_job_get_type())
GST_CL_API G_DECLARE_FINAL_TYPE(GstClJob, gst_cl_job, GST, CL_JOB, GObject)

/**
 * gst_cl_job_load: (constructor)
 * @path: (type filename): a job's folder, or its job.ini
 * @error: what is wrong with it, and on which line
 *
 * Returns: (transfer full): the job, or %NULL
 */
GST_CL_API GstClJob *gst_cl_job_load(const gchar *path, GError **error);

GST_CL_API const gchar *gst_cl_job_get_name(GstClJob *job);

/**
 * gst_cl_job_get_revision:
 * @job: a job
 *
 * Returns: a hash of the job's settings and files, which is the same wherever its folder lies.
 * It can change after an error, when the job reads its files again.
 */
GST_CL_API const gchar *gst_cl_job_get_revision(GstClJob *job);

/**
 * gst_cl_job_inspect:
 * @job: a job
 * @sample: a frame of raw video or a Bayer mosaic, with its caps. It is not changed.
 * @error: why it could not be inspected
 *
 * Inspects one frame, and waits for the verdicts. Most jobs give one part for each frame. One that
 * cuts parts out gives one for each, and on a belt there is none unless a part crosses the line.
 * After an error the job starts afresh with the next frame.
 *
 * Returns: (transfer container) (element-type GstClPart): the parts, which the array owns, or %NULL
 * on an error
 */
GST_CL_API GPtrArray *gst_cl_job_inspect(GstClJob *job, GstSample *sample, GError **error);

G_END_DECLS
