/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "results/verdict.h"

#include "results/fields.h"
#include "results/reasons.h"
#include "results/result.h"

typedef struct {
  gint allowed;
  guint covered; /* `allowed` is for the results from `settled` up to this one */
  const gchar *doubt;
  guint settled;     /* the first results, which no later report can judge again */
  gboolean rejected; /* they had more faults than were allowed */
} Policy;

static Policy read_policy(const GstStructure *meta) {
  const GValue *allowed = meta ? GST_CL_VALUE_OF(meta, "allowed") : NULL;
  if (!allowed)
    return (Policy){0};
  return (Policy){g_value_get_int(allowed), g_value_get_uint(GST_CL_VALUE_OF(meta, "covered")),
                  g_value_get_string(GST_CL_VALUE_OF(meta, "doubt")),
                  g_value_get_uint(GST_CL_VALUE_OF(meta, "settled")),
                  g_value_get_boolean(GST_CL_VALUE_OF(meta, "rejected"))};
}

static void write_policy(GstStructure *meta, Policy policy) {
  gst_structure_set(meta, "doubt", G_TYPE_STRING, policy.doubt, "allowed", G_TYPE_INT,
                    policy.allowed, "covered", G_TYPE_UINT, policy.covered, "settled", G_TYPE_UINT,
                    policy.settled, "rejected", G_TYPE_BOOLEAN, policy.rejected, NULL);
}

gboolean gst_cl_buffer_has_policy(GstBuffer *buffer, gint allowed, const gchar *doubt) {
  const Policy policy = read_policy(gst_cl_buffer_get_meta_fields(buffer));
  return policy.allowed == allowed && (!doubt || policy.doubt) &&
         (allowed == 0 || policy.covered == gst_cl_buffer_get_n_results(buffer));
}

void gst_cl_buffer_set_policy(GstBuffer *writable, gint allowed, const gchar *doubt) {
  GstStructure *meta = gst_cl_buffer_get_meta_fields(writable);
  if (!meta)
    return;
  const Policy old = read_policy(meta);
  write_policy(meta, (Policy){allowed, gst_cl_buffer_get_n_results(writable),
                              old.doubt ? old.doubt : doubt, old.settled, old.rejected});
}

void gst_cl_buffer_inherit_policy(GstBuffer *buffer, GstBuffer *from) {
  Policy policy = read_policy(gst_cl_buffer_get_meta_fields(from));
  const guint count = gst_cl_buffer_get_n_results(buffer);
  policy.covered = MIN(policy.covered, count);
  policy.settled = MIN(policy.settled, count);
  if (policy.covered || policy.settled)
    write_policy(gst_cl_buffer_get_meta_fields(buffer), policy);
}

gboolean gst_cl_buffer_is_doubted(GstBuffer *buffer) {
  for (guint i = 0; i < gst_cl_buffer_get_n_results(buffer); i++) {
    const GstStructure *result = gst_cl_buffer_get_result(buffer, i);
    if (GST_CL_VALUE_OF(result, "broken") || GST_CL_VALUE_OF(result, "why"))
      return TRUE;
  }
  return GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_CORRUPTED);
}

gboolean gst_cl_result_lists_faults(const GstStructure *result) {
  const GValue *wanted = GST_CL_VALUE_OF(result, "wanted");
  return !wanted || !g_value_get_boolean(wanted);
}

static gint count_faults(const GstStructure *result) {
  const gdouble count = GST_CL_NUMBER_OF(result, "count");
  return count > 0 && gst_cl_result_lists_faults(result) ? (gint)count : 0;
}

static gint64 count_faults_between(GstBuffer *buffer, guint first, guint end) {
  gint64 faults = 0;
  for (guint i = first; i < MIN(end, gst_cl_buffer_get_n_results(buffer)); i++)
    faults += count_faults(gst_cl_buffer_get_result(buffer, i));
  return faults;
}

GstBuffer *gst_cl_buffer_settle_faults(GstBuffer *buffer) {
  Policy policy = read_policy(gst_cl_buffer_get_meta_fields(buffer));
  const guint count = gst_cl_buffer_get_n_results(buffer);
  if (count_faults_between(buffer, policy.settled, count) == 0)
    return buffer;
  policy.rejected |=
      count_faults_between(buffer, policy.settled, policy.covered) > policy.allowed ||
      count_faults_between(buffer, MAX(policy.settled, policy.covered), count) > 0;
  policy.settled = count;
  g_autofree gchar *doubt = g_strdup(policy.doubt);
  policy.doubt = doubt;
  buffer = gst_buffer_make_writable(buffer);
  write_policy(gst_cl_buffer_get_meta_fields(buffer), policy);
  return buffer;
}

/* Results behind a placeholder's are about a picture that no camera took. */
static guint count_meaningful(const GValue *results) {
  for (guint i = 0; i < gst_cl_array_length(results); i++)
    if (GST_CL_VALUE_OF(gst_cl_array_item(results, i), "placeholder"))
      return i + 1;
  return gst_cl_array_length(results);
}

/* `reasons` may be NULL. */
static GstClVerdict judge(GstBuffer *buffer, GPtrArray *reasons) {
  const GstStructure *meta = gst_cl_buffer_get_meta_fields(buffer);
  const GValue *results = meta ? GST_CL_VALUE_OF(meta, "results") : NULL;
  const guint n_results = count_meaningful(results);
  const Policy policy = read_policy(meta);

  const gboolean within = count_faults_between(buffer, policy.settled,
                                               MIN(policy.covered, n_results)) <= policy.allowed;

  gboolean failed = FALSE;
  gboolean seen = n_results > 0 && !policy.doubt;
  for (guint i = 0; i < n_results; i++) {
    const GstStructure *result = gst_cl_array_item(results, i);
    const gboolean excused = i < policy.settled ? !policy.rejected : i < policy.covered && within;
    const gint faults = excused && !GST_CL_VALUE_OF(result, "extensive") ? 0 : count_faults(result);
    failed |= faults > 0 || GST_CL_VALUE_OF(result, "broken");
    seen &= gst_cl_result_is_ok(result);
    if (reasons)
      gst_cl_explain(result, faults, reasons);
  }
  if (reasons && n_results == 0)
    g_ptr_array_add(reasons, g_strdup("no element has inspected the frame"));
  if (reasons && policy.doubt)
    g_ptr_array_add(reasons, g_strdup(policy.doubt));

  if (failed)
    return GST_CL_VERDICT_FAIL;
  return seen ? GST_CL_VERDICT_PASS : GST_CL_VERDICT_UNKNOWN;
}

GstClVerdict gst_cl_buffer_get_verdict(GstBuffer *buffer) {
  return judge(buffer, NULL);
}

gchar **gst_cl_buffer_get_reasons(GstBuffer *buffer) {
  GPtrArray *reasons = g_ptr_array_new();
  judge(buffer, reasons);
  g_ptr_array_add(reasons, NULL);
  return (gchar **)g_ptr_array_free(reasons, FALSE);
}

const gchar *gst_cl_verdict_get_name(GstClVerdict verdict) {
  if (verdict == GST_CL_VERDICT_PASS)
    return "pass";
  return verdict == GST_CL_VERDICT_FAIL ? "fail" : "unknown";
}
