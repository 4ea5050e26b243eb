/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "line/answer.h"

#include "results/fields.h"

static gint rank(GstClVerdict verdict) {
  return verdict == GST_CL_VERDICT_PASS ? 0 : verdict == GST_CL_VERDICT_UNKNOWN ? 1 : 2;
}

/* Texts get `prefix` before them, unless that is NULL. */
static void append_all(GstStructure *line, GstClField field, const GstStructure *from,
                       const gchar *prefix) {
  const GValue *items = gst_cl_fields_get(from, field);
  for (guint i = 0; i < gst_cl_array_length(items); i++) {
    const GValue *item = gst_value_array_get_value(items, i);
    GValue copy = G_VALUE_INIT;
    g_value_init(&copy, G_VALUE_TYPE(item));
    if (prefix)
      g_value_take_string(&copy, g_strconcat(prefix, ": ", g_value_get_string(item), NULL));
    else
      g_value_copy(item, &copy);
    gst_cl_fields_append(line, field, &copy);
  }
}

/* A job can cut several parts out of one frame. The worst stands for them, with the others' results
 * after its own. `frames` gets what there is to see. */
static Record *describe_view(const Slot *slot, Frames *frames) {
  g_autoptr(GstSample) nothing = slot->frame ? NULL : gst_sample_new(NULL, NULL, NULL, NULL);
  *frames = (Frames){NULL, slot->frame && gst_sample_get_buffer(slot->frame) ? slot->frame : NULL};
  if (!slot->parts) {
    Record *record = record_new_unjudged(slot->why, nothing ? nothing : slot->frame);
    record->is_uninspected = TRUE;
    return record;
  }
  GstClPart **parts = (GstClPart **)slot->parts->pdata;
  GstClPart *worst = parts[0];
  for (guint i = 1; i < slot->parts->len; i++)
    if (rank(gst_cl_part_get_verdict(parts[i])) > rank(gst_cl_part_get_verdict(worst)))
      worst = parts[i];
  GstStructure *line = gst_structure_copy(gst_cl_part_get_line(worst));
  for (guint i = 0; i < slot->parts->len; i++)
    if (parts[i] != worst) {
      append_all(line, GST_CL_FIELD("reasons"), gst_cl_part_get_line(parts[i]), NULL);
      append_all(line, GST_CL_FIELD("results"), gst_cl_part_get_line(parts[i]), NULL);
    }
  frames->frame = gst_cl_part_get_frame(worst);
  return record_new(gst_cl_part_get_verdict(worst), line, slot->frame);
}

static GstStructure *summarise_view(const Record *view, const gchar *name, const gchar *revision) {
  static const gchar *const kept[] = {"width", "height", "verdict", "reasons", "results"};
  g_autofree gchar *captured = record_format_time(view->captured);
  GstStructure *summary =
      gst_structure_new("view", "name", G_TYPE_STRING, name, "revision", G_TYPE_STRING, revision,
                        "captured", G_TYPE_STRING, captured, NULL);
  if (view->origin)
    gst_structure_set_value(summary, "file", GST_CL_VALUE_OF(view->origin, "file"));
  for (guint i = 0; i < G_N_ELEMENTS(kept); i++)
    if (gst_structure_has_field(view->line, kept[i]))
      gst_structure_set_value(summary, kept[i], gst_structure_get_value(view->line, kept[i]));
  return summary;
}

/* Turns the record of the view `worst` into that of the whole part, which is as old as its oldest
 * frame. */
static void join_views(const JobSet *job, Record *const *views, guint worst) {
  Record *whole = views[worst];
  g_autoptr(GstStructure) joined = gst_structure_new_empty("joined");
  for (guint i = 0; i < job->n_views; i++) {
    GValue view = G_VALUE_INIT;
    g_value_take_boxed(g_value_init(&view, GST_TYPE_STRUCTURE),
                       summarise_view(views[i], job->view_names[i], job->revisions[i]));
    gst_cl_fields_append(joined, GST_CL_FIELD("views"), &view);
    append_all(joined, GST_CL_FIELD("reasons"), views[i]->line, job->view_names[i]);
  }
  gboolean alarm = FALSE;
  for (guint i = 0; i < job->n_views; i++) {
    alarm |= g_value_get_boolean(GST_CL_VALUE_OF(views[i]->line, "alarm"));
    whole->captured = MIN(whole->captured, views[i]->captured);
    whole->captured_monotonic = MIN(whole->captured_monotonic, views[i]->captured_monotonic);
    whole->is_uninspected |= views[i]->is_uninspected;
    if (!whole->origin && views[i]->origin)
      whole->origin = gst_structure_copy(views[i]->origin);
  }
  GValue none = G_VALUE_INIT;
  gst_structure_take_value(whole->line, "results", gst_value_array_init(&none, 0));
  gst_structure_set(whole->line, "alarm", G_TYPE_BOOLEAN, alarm, NULL);
  if (GST_CL_VALUE_OF(joined, "reasons"))
    gst_structure_set_value(whole->line, "reasons", GST_CL_VALUE_OF(joined, "reasons"));
  gst_structure_set_value(whole->line, "views", GST_CL_VALUE_OF(joined, "views"));
}

void answer_trigger(const Trigger *trigger, Output *output, Plant *plant) {
  const JobSet *job = trigger->job;
  g_autoptr(GPtrArray) records = g_ptr_array_new_full(MAX_VIEWS, (GDestroyNotify)record_unref);
  Record **views = (Record **)records->pdata;
  Frames frames[MAX_VIEWS] = {0};
  GstSample *originals[MAX_VIEWS] = {0};
  guint worst = 0;
  guint inspected = 0;
  const gchar *outage = NULL;
  for (guint i = 0; i < job->n_views; i++) {
    g_ptr_array_add(records, describe_view(&trigger->slots[i], &frames[i]));
    if (rank(views[i]->verdict) > rank(views[worst]->verdict))
      worst = i;
    originals[i] = frames[i].original;
    inspected += frames[i].frame != NULL;
    if (!outage && frames[i].frame && views[i]->verdict != GST_CL_VERDICT_PASS)
      outage = output_find_outage(gst_sample_get_buffer(frames[i].frame));
  }
  if (outage || inspected == job->n_views)
    plant_set_outage(plant, outage);
  if (job->view_names)
    join_views(job, views, worst);

  Record *record = record_ref(views[worst]);
  g_autofree gchar *revision = jobset_dup_revision(job);
  g_autofree gchar *lot = plant_dup_lot(plant, trigger->time);
  gst_structure_set(record->line, "job", G_TYPE_STRING, job->name, "revision", G_TYPE_STRING,
                    revision, NULL);
  if (trigger->number)
    gst_structure_set(record->line, "trigger", G_TYPE_UINT, (guint)trigger->number, NULL);
  record->ticket = trigger->ticket;
  record->plc_trigger = trigger->is_from_plc ? trigger->number : 0;
  output_set_lot(output, lot);
  output_add_record(
      output, record,
      (Frames){frames[worst].frame, originals[worst], job->view_names ? originals : NULL, worst});
  for (guint i = 0; i < job->n_views; i++)
    if (frames[i].frame)
      output_show(output, i, frames[i].frame);
}
