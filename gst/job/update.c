/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "job/update.h"

#include <glib/gstdio.h>
#include <math.h>

#include "cl/error.h"
#include "job/grey.h"
#include "job/history.h"
#include "job/intake.h"
#include "job/taughtlimits.h"

/* Pictures that differ by less than this share of their brightness look the same. */
#define ALIKE 0.04

struct GstClJobUpdate {
  GstClObserver observer;
  GstClDocument *base, *document;
  GstClDraft *draft;
  GstClIntake intake;
  GPtrArray *added;   /* the intake's corrections */
  GPtrArray *old;     /* the job's own examples, as corrections */
  GHashTable *lights; /* from a good correction to the result of its light check */
  GstClJob *old_job;
};

static gboolean check_job(const GstClDocument *job, const GPtrArray *examples, GError **error) {
  g_autofree gchar *folder = g_path_get_dirname(job->file);
  g_autoptr(GstClDocument) judging = gst_cl_document_for_examples(job);
  g_auto(GStrv) views = gst_cl_document_dup_list(job, "views");
  if (*views)
    return gst_cl_bad_setting(error,
                              "\"%s\" has views. Update each by its own folder, such as \"%s/%s\".",
                              folder, folder, *views);
  guint taught = 0;
  for (guint i = 0; i < judging->groups->len; i++)
    taught += gst_cl_group_is(judging->groups->pdata[i], "clnovelty") &&
              gst_cl_group_find(judging->groups->pdata[i], "model");
  if (taught == 0)
    return gst_cl_bad_setting(error,
                              "\"%s\" has no clnovelty with a model, which is what learns from "
                              "corrections. \"clinspect teach\" makes one.",
                              folder);
  return examples->len > 0 ||
         gst_cl_bad_setting(error,
                            "\"%s\" has no examples, and an update needs the good pictures that it "
                            "was taught from. Teach it once more with \"clinspect teach --job %s "
                            "GOOD\", which keeps its settings. Until then it runs as it is.",
                            folder, folder);
}

GstClJobUpdate *gst_cl_job_update_new(const gchar *job, const GstClObserver *observer,
                                      GError **error) {
  g_autoptr(GstClDocument) base = gst_cl_history_load(job, error);
  if (!base)
    return NULL;
  g_autofree gchar *folder = g_build_filename(base->folder, GST_CL_EXAMPLES_FOLDER, NULL);
  g_autoptr(GPtrArray) examples = gst_cl_examples_list(folder);
  GstClDraft *draft =
      check_job(base, examples, error) ? gst_cl_draft_new(base->folder, error) : NULL;
  if (!draft)
    return NULL;
  GPtrArray *added = g_ptr_array_new_with_free_func((GDestroyNotify)gst_cl_correction_free);
  GstClJobUpdate *self = g_new(GstClJobUpdate, 1);
  *self = (GstClJobUpdate){
      observer ? *observer : (GstClObserver){NULL},
      gst_cl_document_ref(base),
      .draft = draft,
      .intake = {base, draft, added},
      .added = added,
      .old = g_ptr_array_new_with_free_func((GDestroyNotify)gst_cl_correction_free),
      .lights = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)gst_structure_free)};
  for (guint i = 0; i < examples->len; i++) {
    g_autofree gchar *name = g_build_filename(GST_CL_EXAMPLES_FOLDER, examples->pdata[i], NULL);
    g_ptr_array_add(self->old, gst_cl_correction_new(name, folder, examples->pdata[i]));
  }
  return self;
}

void gst_cl_job_update_free(GstClJobUpdate *self) {
  g_clear_object(&self->old_job);
  gst_cl_intake_clear(&self->intake);
  g_hash_table_unref(self->lights);
  g_ptr_array_unref(self->old);
  gst_cl_draft_free(self->draft);
  g_clear_pointer(&self->document, gst_cl_document_unref);
  gst_cl_document_unref(self->base);
  g_free(self);
}

gboolean gst_cl_job_update_add(GstClJobUpdate *self, GstSample *frame, const gchar *name,
                               gboolean is_bad, GError **error) {
  return gst_cl_intake_add(&self->intake, frame, name, is_bad, NULL, error);
}

gboolean gst_cl_job_update_add_part(GstClJobUpdate *self, const GstClKeptPart *part,
                                    gboolean is_bad, GError **error) {
  g_autoptr(GstSample) frame = gst_cl_kept_part_load(part, error);
  if (!frame)
    g_prefix_error(error, "%s has a label, but cannot be learned. ", part->name);
  return frame && gst_cl_intake_add(&self->intake, frame, part->name, is_bad, part, error);
}

/* Judging */

static GstClJob *start(const GstClJobUpdate *self, const GstClDocument *job, GError **error) {
  g_autoptr(GstClDocument) judging = gst_cl_document_for_examples(job);
  return gst_cl_draft_start_job(self->draft, judging, &self->observer, error);
}

static gchar *join_reasons(const gchar *start, GstClPart *part) {
  g_auto(GStrv) reasons = part ? gst_cl_part_get_reasons(part) : NULL;
  g_autofree gchar *joined = reasons ? g_strjoinv("; ", reasons) : g_strdup("it has no part");
  return g_strconcat(start, joined, NULL);
}

static void leave_out(GstClCorrection *correction, gchar *why) {
  correction->is_left_out = TRUE;
  g_free(correction->why);
  correction->why = why;
}

static GstClCorrection *find_copy(const GPtrArray *among, const GstClCorrection *of, gboolean bad) {
  for (guint i = 0; i < among->len; i++) {
    GstClCorrection *other = among->pdata[i];
    if (other->is_bad == bad && gst_cl_examples_are_copies(other->example, of->example))
      return other;
  }
  return NULL;
}

/* Of two labels for one picture, "bad" holds, since that lets no bad part through. */
static void settle_labels(GstClJobUpdate *self, GstClCorrection *correction) {
  const GstClCorrection *fresh = find_copy(self->added, correction, !correction->is_bad);
  const GstClCorrection *old = find_copy(self->old, correction, !correction->is_bad);
  if (!correction->is_bad && (fresh || old)) {
    leave_out(correction, g_strdup_printf("it contradicts %s, the same picture labelled bad",
                                          fresh ? fresh->name : old->name));
  } else if (old) {
    correction->why = g_strdup_printf(
        "it contradicts %s, the same picture labelled good, which is set aside", old->name);
    g_ptr_array_add(self->draft->retired, g_strdup(old->example));
  }
}

/* Returns [light]'s rules as a good picture needs them, or NULL if the job has none. */
static gchar *widen_rules(const GstClDocument *job, const GstStructure *light, gchar **too_far) {
  const gchar *rules = gst_cl_document_get(job, GST_CL_LIGHT_GROUP, "expect");
  return light && rules ? gst_cl_light_rules_widen(rules, light, too_far) : NULL;
}

/* A blank frame fails by its light too, so its verdict does not tell. */
static const gchar *find_blindness(GstClPart *part) {
  const gchar *why = NULL;
  for (guint i = 0; !why && i < gst_cl_part_get_n_results(part); i++)
    why = gst_structure_get_string(gst_cl_part_get_result(part, i), "why");
  return why;
}

/* Leaves out a good picture that would make the job pass frames in which no part can be seen. */
static void examine_good(GstClJobUpdate *self, GstClCorrection *good, GstClPart *part) {
  const GstStructure *light = part ? gst_cl_part_find_result(part, GST_CL_LIGHT_GROUP) : NULL;
  g_autofree gchar *too_far = NULL;
  g_free(widen_rules(self->base, light, &too_far));
  if (good->before == GST_CL_VERDICT_UNKNOWN)
    leave_out(good, join_reasons("it cannot be judged: ", part));
  else if (find_blindness(part))
    leave_out(good, g_strconcat("it cannot be judged: ", find_blindness(part), NULL));
  else if (too_far)
    leave_out(good, g_strdup_printf("it is far beyond %s in [" GST_CL_LIGHT_GROUP "]. If that is "
                                    "how good parts look, change the rule and add it again",
                                    too_far));
  else if (light)
    g_hash_table_insert(self->lights, good, gst_structure_copy(light));
}

static gboolean judge_before(GstClJobUpdate *self, GstClCorrection *correction, GError **error) {
  g_autoptr(GPtrArray) parts = gst_cl_correction_inspect(correction, self->old_job, error);
  if (!parts)
    return FALSE;
  GstClPart *part = gst_cl_parts_find_worst(parts);
  correction->before = correction->after = gst_cl_verdict_of(part);
  correction->is_known = gst_cl_correction_is_right(correction, correction->before) &&
                         find_copy(self->old, correction, correction->is_bad);
  if (parts->len > 1 && correction->is_one_part)
    leave_out(correction, g_strdup("its picture shows several parts, and the label is of one"));
  else if (!correction->is_bad)
    examine_good(self, correction, part);
  if (!correction->is_left_out)
    settle_labels(self, correction);
  return TRUE;
}

static gboolean is_to_learn(const GstClCorrection *correction) {
  return !correction->is_left_out && !correction->is_known;
}

static GstClGrey *load_grey(const GstClCorrection *correction) {
  g_autoptr(GstSample) picture = gst_cl_example_load(correction->path, 0, NULL);
  return picture ? gst_cl_grey_of(picture) : NULL;
}

/* The most similar one with the other label, if it differs by less than `most`. */
static GstClCorrection *find_opposite(const GPtrArray *among, const GstClCorrection *of,
                                      gdouble most) {
  g_autofree GstClGrey *own = load_grey(of);
  GstClCorrection *nearest = NULL;
  for (guint i = 0; i < among->len; i++) {
    GstClCorrection *other = among->pdata[i];
    if (other->is_bad == of->is_bad || !is_to_learn(other))
      continue;
    g_autofree GstClGrey *grey = load_grey(other);
    const gdouble difference = own && grey ? gst_cl_grey_difference(own, grey) : 1;
    nearest = difference < most ? other : nearest;
    most = MIN(most, difference);
  }
  return nearest;
}

/* Learning */

static gboolean widen_light(GstClJobUpdate *self, const GstClCorrection *correction,
                            GError **error) {
  g_autofree gchar *too_far = NULL;
  g_autofree gchar *wider =
      widen_rules(self->document, g_hash_table_lookup(self->lights, correction), &too_far);
  return !wider || gst_cl_document_set(self->document, GST_CL_LIGHT_GROUP, "expect", wider, error);
}

/* `again` has old bad examples that are learned once more. */
static gboolean learn_once(GstClJobUpdate *self, const GPtrArray *again, gboolean *has_good,
                           GError **error) {
  g_autoptr(GPtrArray) learned = g_ptr_array_copy((GPtrArray *)again, NULL, NULL);
  g_clear_pointer(&self->document, gst_cl_document_unref);
  self->document = gst_cl_document_copy(self->base);
  *has_good = FALSE;
  for (guint i = 0; i < self->added->len; i++) {
    GstClCorrection *correction = self->added->pdata[i];
    if (!is_to_learn(correction))
      continue;
    *has_good |= !correction->is_bad;
    g_ptr_array_add(learned, correction);
    if (!widen_light(self, correction, error))
      return FALSE;
  }
  return gst_cl_corrections_learn(learned, self->document, self->draft, &self->observer, error);
}

static gboolean judge_after(GstClCorrection *correction, GstClJob *job, GError **error) {
  g_autoptr(GPtrArray) parts = gst_cl_correction_inspect(correction, job, error);
  GstClPart *part = parts ? gst_cl_parts_find_worst(parts) : NULL;
  correction->after = gst_cl_verdict_of(part);
  if (!correction->is_bad && !correction->is_left_out) {
    g_free(correction->why);
    correction->why =
        correction->after == GST_CL_VERDICT_PASS ? NULL : join_reasons("it still fails: ", part);
  }
  return parts != NULL;
}

/* Fills `escaped` with the bad examples that used to fail, and pass now. Only good examples can
 * cause that, so without any, the old ones are not looked at. */
static gboolean verify(GstClJobUpdate *self, gboolean has_good, GPtrArray *escaped,
                       GError **error) {
  g_autoptr(GstClJob) job = start(self, self->document, error);
  g_autoptr(GPtrArray) all = g_ptr_array_new();
  g_ptr_array_extend(all, self->added, NULL, NULL);
  for (guint i = 0; has_good && i < self->old->len; i++)
    if (((GstClCorrection *)self->old->pdata[i])->is_bad)
      g_ptr_array_add(all, self->old->pdata[i]);
  for (guint i = 0; job && i < all->len; i++) {
    GstClCorrection *each = all->pdata[i];
    if (!g_file_test(each->path, G_FILE_TEST_IS_REGULAR) || (each->is_known && !has_good))
      continue;
    if (!judge_after(each, job, error) ||
        !gst_cl_observer_tell(&self->observer, "Checking", i + 1, all->len, error))
      return FALSE;
    if (!each->is_bad || each->is_left_out || each->after != GST_CL_VERDICT_PASS)
      continue;
    g_autoptr(GPtrArray) parts = gst_cl_correction_inspect(each, self->old_job, error);
    if (!parts)
      return FALSE;
    if (gst_cl_verdict_of(gst_cl_parts_find_worst(parts)) != GST_CL_VERDICT_PASS)
      g_ptr_array_add(escaped, each);
  }
  return job != NULL;
}

/* A bad example that has come to pass is learned again. If that does not help, the good picture
 * that is most like it has to go. */
static gboolean recapture(GstClJobUpdate *self, GstClCorrection *bad, GPtrArray *again,
                          GError **error) {
  if (!g_ptr_array_find(again, bad, NULL) &&
      (bad->is_known || !g_ptr_array_find(self->added, bad, NULL))) {
    g_ptr_array_add(again, bad);
    return TRUE;
  }
  GstClCorrection *good = find_opposite(self->added, bad, INFINITY);
  if (good)
    leave_out(good, g_strdup_printf("it contradicts %s, which is bad and would pass", bad->name));
  return good ||
         gst_cl_bad_setting(error, "%s is bad, and would pass. Nothing was changed.", bad->name);
}

static void explain(const GstClJobUpdate *self, GstClCorrection *correction) {
  const GstClCorrection *like = find_opposite(self->added, correction, ALIKE);
  like = like ? like : find_opposite(self->old, correction, ALIKE);
  g_autofree gchar *why = correction->why ? correction->why : g_strdup("it still passes");
  correction->why = like ? g_strdup_printf("%s. It looks like %s, which is labelled %s", why,
                                           like->name, like->is_bad ? "bad" : "good")
                         : g_steal_pointer(&why);
}

gboolean gst_cl_job_update_learn(GstClJobUpdate *self, GError **error) {
  if (self->added->len == 0)
    return gst_cl_bad_setting(error, "There is no part to learn from.");
  if (!(self->old_job = start(self, self->base, error)))
    return FALSE;
  for (guint i = 0; i < self->added->len; i++) {
    GstClCorrection *correction = self->added->pdata[i];
    if ((!correction->is_left_out && !judge_before(self, correction, error)) ||
        !gst_cl_observer_tell(&self->observer, "Judging", i + 1, self->added->len, error))
      return FALSE;
  }
  g_autoptr(GPtrArray) again = g_ptr_array_new();
  for (gboolean is_done = !gst_cl_job_update_has_changes(self), has_good; !is_done;) {
    g_autoptr(GPtrArray) escaped = g_ptr_array_new();
    if (!learn_once(self, again, &has_good, error) || !verify(self, has_good, escaped, error))
      return FALSE;
    is_done = escaped->len == 0;
    for (guint i = 0; i < escaped->len; i++)
      if (!recapture(self, escaped->pdata[i], again, i == 0 ? error : NULL) && i == 0)
        return FALSE;
  }
  for (guint i = 0; i < self->added->len; i++) {
    GstClCorrection *correction = self->added->pdata[i];
    if (!correction->is_left_out && !gst_cl_correction_is_right(correction, correction->after))
      explain(self, correction);
  }
  return TRUE;
}

/* Saving */

const GPtrArray *gst_cl_job_update_get_corrections(GstClJobUpdate *self) {
  return self->added;
}

GstClDocument *gst_cl_job_update_get_document(GstClJobUpdate *self) {
  return self->document ? self->document : self->base;
}

static guint count_learned(const GstClJobUpdate *self, gboolean bad) {
  guint count = 0;
  for (guint i = 0; i < self->added->len; i++)
    count += ((GstClCorrection *)self->added->pdata[i])->is_bad == bad &&
             is_to_learn(self->added->pdata[i]);
  return count;
}

gboolean gst_cl_job_update_has_changes(GstClJobUpdate *self) {
  return count_learned(self, FALSE) + count_learned(self, TRUE) > 0;
}

guint gst_cl_job_update_save(GstClJobUpdate *self, GError **error) {
  for (guint i = 0; i < self->added->len; i++) {
    const GstClCorrection *correction = self->added->pdata[i];
    if (correction->is_left_out || find_copy(self->old, correction, correction->is_bad))
      g_unlink(correction->path);
  }
  g_autofree gchar *note = g_strdup_printf("Learned %u good and %u bad parts",
                                           count_learned(self, FALSE), count_learned(self, TRUE));
  return gst_cl_history_save(self->document, self->base, self->draft, note, error);
}
