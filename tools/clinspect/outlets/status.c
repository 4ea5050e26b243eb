/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "outlets/status.h"

#include "cli.h"
#include "job/document.h"

#define MAX_LOT_BYTES 200
#define MAX_EARLIER_LOTS 64
#define PARTS_BETWEEN_SAVES 1000

const gdouble status_latency_bounds[] = {0.001, 0.002, 0.005, 0.01, 0.02, 0.05,
                                         0.1,   0.2,   0.5,   1,    2,    5};

/* Frames that were captured under it may still be waiting. */
typedef struct {
  gint64 until;
  gchar *text;
} EarlierLot;

struct Status {
  gchar *jobs;
  gint64 stale_after;
  guint16 run_number;
  Parts *parts;
  PlantRequests requests;

  GMutex saving; /* keeps saves in order. Take it before `lock` */
  GMutex lock;   /* The inspection takes it for every frame: hold it for copies only. */
  Snapshot now;
  gchar *job_folder;
  gchar *outage;
  GArray *earlier_lots;              /* oldest first */
  gint64 busy_since;                 /* when the job was given the frame that it still has, or 0 */
  gint64 interrupted;                /* when the line last stopped running or was blind */
  guint64 last_asked, last_answered; /* triggers' tickets */
};

void snapshot_clear(Snapshot *snapshot) {
  g_free(snapshot->why);
  g_free(snapshot->job);
  g_free(snapshot->refusal);
  g_free(snapshot->lot);
  g_strfreev(snapshot->views);
}

static void clear_earlier_lot(gpointer lot) {
  g_free(((EarlierLot *)lot)->text);
}

static void set_text(gchar **field, const gchar *text) {
  g_free(*field);
  *field = text ? g_utf8_make_valid(text, -1) : NULL;
}

/* The store has the counts as of some part. Those of later parts follow from their rows. */
static void save_counts(Status *status) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&status->saving);
  g_mutex_lock(&status->lock);
  const Snapshot *now = &status->now;
  g_autofree gchar *text = g_strdup_printf(
      "%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " %s",
      now->latest.number, now->counts[GST_CL_VERDICT_PASS], now->counts[GST_CL_VERDICT_FAIL],
      now->counts[GST_CL_VERDICT_UNKNOWN], status->job_folder ? status->job_folder : "");
  g_mutex_unlock(&status->lock);
  parts_set_state(status->parts, "counts", text);
}

static void load_counts(Status *status) {
  Snapshot *now = &status->now;
  g_autofree gchar *text = parts_get_state(status->parts, "counts");
  g_auto(GStrv) words = g_strsplit(text ? text : "", " ", 5);
  now->latest.number = parts_get_last(status->parts);
  now->latest.verdict = GST_CL_VERDICT_UNKNOWN;
  if (g_strv_length(words) < 5)
    return;
  now->counts[GST_CL_VERDICT_PASS] = g_ascii_strtoull(words[1], NULL, 10);
  now->counts[GST_CL_VERDICT_FAIL] = g_ascii_strtoull(words[2], NULL, 10);
  now->counts[GST_CL_VERDICT_UNKNOWN] = g_ascii_strtoull(words[3], NULL, 10);
  parts_count_verdicts(status->parts, g_ascii_strtoull(words[0], NULL, 10), now->counts);
  status->job_folder = *words[4] ? g_strdup(words[4]) : NULL;
}

Status *status_new(const gchar *jobs, gdouble stale_seconds, Parts *parts,
                   const PlantRequests *requests) {
  Status *status = g_new0(Status, 1);
  status->jobs = g_strdup(jobs);
  status->stale_after = stale_seconds * G_USEC_PER_SEC;
  status->run_number = g_random_int_range(1, G_MAXUINT16 + 1);
  status->parts = parts;
  status->requests = *requests;
  status->earlier_lots = g_array_new(FALSE, FALSE, sizeof(EarlierLot));
  g_array_set_clear_func(status->earlier_lots, clear_earlier_lot);
  status->now.lot = parts_get_state(parts, "lot");
  status->now.is_triggered = requests->trigger != NULL;
  status->now.job = g_strdup("");
  status->now.heard = g_get_monotonic_time();
  g_mutex_init(&status->lock);
  load_counts(status);
  return status;
}

void status_free(Status *status) {
  g_mutex_clear(&status->lock);
  snapshot_clear(&status->now);
  g_array_unref(status->earlier_lots);
  g_free(status->outage);
  g_free(status->job_folder);
  g_free(status->jobs);
  g_free(status);
}

Snapshot status_read(Status *status) {
  const PlantRequests *requests = &status->requests;
  const guint backlog = requests->count_backlog(requests->data);
  const gboolean is_trigger_ready = requests->trigger && requests->is_trigger_ready(requests->data);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&status->lock);
  Snapshot copy = status->now;
  const gboolean is_running = copy.state == PLANT_RUNNING;
  if (is_running && status->busy_since > 0 &&
      g_get_monotonic_time() - status->busy_since > status->stale_after)
    copy.state = PLANT_HUNG;
  else if (is_running && status->outage)
    copy.state = PLANT_BLIND;
  copy.why = g_strdup(copy.state == PLANT_BLIND ? status->outage : copy.why);
  copy.job = g_strdup(copy.job);
  copy.refusal = g_strdup(copy.refusal);
  copy.lot = g_strdup(copy.lot);
  copy.views = g_strdupv(copy.views);
  copy.backlog = backlog;
  /* The part before must not be taken for the one that has been asked for. */
  if (status->last_asked > status->last_answered)
    copy.latest.time = 0;
  copy.is_trigger_ready = is_trigger_ready && is_running;
  copy.stale = is_running && g_get_monotonic_time() - copy.heard > status->stale_after;
  return copy;
}

guint16 status_run_number(const Status *status) {
  return status->run_number;
}

gboolean status_is_current(const Status *status, const Snapshot *now, const Part *part) {
  return part->time > 0 && now->state == PLANT_RUNNING &&
         g_get_monotonic_time() - part->time <= status->stale_after;
}

static void interrupt(Status *status) {
  status->interrupted = g_get_monotonic_time();
  status->now.latest.time = 0;
}

/* Nothing starts a line again that has stopped. */
void status_set_state(Status *status, PlantState state, const gchar *why) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&status->lock);
  if (status->now.state == PLANT_STOPPED)
    return;
  if (state == PLANT_RUNNING)
    status->now.heard = g_get_monotonic_time();
  else
    interrupt(status);
  status->busy_since = 0;
  status->now.state = state;
  set_text(&status->now.why, why);
}

void status_begin_frame(Status *status) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&status->lock);
  status->busy_since = g_get_monotonic_time();
  if (status->now.state != PLANT_STARTING && status->now.state != PLANT_STOPPED) {
    status->now.state = PLANT_RUNNING;
    set_text(&status->now.why, NULL);
  }
}

void status_set_outage(Status *status, const gchar *why) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&status->lock);
  if (why && !status->outage)
    interrupt(status);
  set_text(&status->outage, why);
}

/* Parts come from another thread, so one can arrive after the line has been interrupted. */
static Part count_part(Status *status, const Record *record) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&status->lock);
  Snapshot *now = &status->now;
  const GstClVerdict verdict = record->verdict;
  const Part part = {record->part, verdict, record->plc_job, record->captured_monotonic};
  if (now->state == PLANT_STARTING && !record->is_uninspected && !now->is_triggered)
    now->state = PLANT_RUNNING;
  now->latest = part;
  status->last_answered = record->ticket;
  if (part.time < status->interrupted)
    now->latest.time = 0;
  now->counts[verdict]++;
  now->totals[verdict]++;
  now->missed += record->missed;
  const gdouble latency = (gdouble)(g_get_monotonic_time() - part.time) / G_USEC_PER_SEC;
  for (guint i = 0; i < N_LATENCY_BOUNDS; i++)
    now->latencies[i] += latency <= status_latency_bounds[i];
  now->latency_sum += latency;
  return part;
}

Part status_add_part(Status *status, const Record *record) {
  const Part part = count_part(status, record);
  if (part.number % PARTS_BETWEEN_SAVES == 0)
    save_counts(status);
  return part;
}

void status_reset_counts(Status *status) {
  g_mutex_lock(&status->lock);
  memset(status->now.counts, 0, sizeof status->now.counts);
  g_mutex_unlock(&status->lock);
  save_counts(status);
}

void status_set_views(Status *status, GStrv names) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&status->lock);
  status->now.views = g_strdupv(names);
}

void status_set_disk_full(Status *status, gboolean is_full) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&status->lock);
  status->now.is_disk_full = is_full;
}

guint16 status_get_job_number(Status *status) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&status->lock);
  return status->now.job_number;
}

gboolean status_check_lot(const gchar *text, GError **error) {
  g_autofree gchar *lot = g_strstrip(g_strdup(text));
  return (strlen(lot) <= MAX_LOT_BYTES && g_utf8_validate(lot, -1, NULL) &&
          !g_regex_match_simple("\\p{Cc}", lot, 0, 0)) ||
         cli_fail(error, "A lot must be one line of UTF-8 text, of at most %d bytes.",
                  MAX_LOT_BYTES);
}

gboolean status_set_lot(Status *status, const gchar *text, GError **error) {
  if (!status_check_lot(text, error))
    return FALSE;
  g_autofree gchar *lot = g_strstrip(g_strdup(text));
  parts_set_state(status->parts, "lot", *lot ? lot : NULL);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&status->lock);
  const EarlierLot earlier = {g_get_monotonic_time(), status->now.lot};
  if (g_array_append_val(status->earlier_lots, earlier)->len > MAX_EARLIER_LOTS)
    g_array_remove_index(status->earlier_lots, 0);
  status->now.lot = *lot ? g_steal_pointer(&lot) : NULL;
  return TRUE;
}

gchar *status_dup_lot(Status *status, gint64 captured) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&status->lock);
  for (guint i = 0; i < status->earlier_lots->len; i++) {
    const EarlierLot *earlier = &g_array_index(status->earlier_lots, EarlierLot, i);
    if (captured < earlier->until)
      return g_strdup(earlier->text);
  }
  return g_strdup(status->now.lot);
}

guint64 status_trigger(Status *status, guint16 number, gboolean is_from_plc, gboolean *is_taken) {
  const PlantRequests *requests = &status->requests;
  const guint64 ticket =
      requests->trigger ? requests->trigger(number, is_from_plc, is_taken, requests->data) : 0;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&status->lock);
  status->last_asked = MAX(status->last_asked, ticket);
  return ticket;
}

/* A job's number is the one that its folder's name begins with. 0 is none. */
static guint16 number_of(const gchar *folder) {
  g_autofree gchar *path = g_canonicalize_filename(folder, NULL);
  g_autofree gchar *name = g_path_get_basename(path);
  guint64 number = g_ascii_isdigit(name[0]) ? g_ascii_strtoull(name, NULL, 10) : 0;
  return number <= G_MAXUINT16 ? number : 0;
}

GStrv status_list_jobs(const Status *status) {
  GPtrArray *names = g_ptr_array_new();
  g_autoptr(GDir) folder = status->jobs ? g_dir_open(status->jobs, 0, NULL) : NULL;
  for (const gchar *name; folder && (name = g_dir_read_name(folder));) {
    g_autofree gchar *file = g_build_filename(status->jobs, name, GST_CL_JOB_FILE, NULL);
    if (name[0] != '.' && g_utf8_validate(name, -1, NULL) && g_file_test(file, G_FILE_TEST_EXISTS))
      g_ptr_array_add(names, g_strdup(name));
  }
  g_ptr_array_sort(names, cli_compare_names);
  g_ptr_array_add(names, NULL);
  return (GStrv)g_ptr_array_free(names, FALSE);
}

void status_refuse_job(Status *status, const gchar *why) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&status->lock);
  status->now.changing_job = FALSE;
  set_text(&status->now.refusal, why);
}

gboolean status_ask_for_job(Status *status, const gchar *name) {
  g_auto(GStrv) names = status_list_jobs(status);
  if (!g_strv_contains((const gchar *const *)names, name)) {
    g_autofree gchar *why = g_strdup_printf("There is no job \"%s\" to change to.", name);
    status_refuse_job(status, why);
    return FALSE;
  }

  g_mutex_lock(&status->lock);
  status->now.changing_job = TRUE;
  set_text(&status->now.refusal, NULL);
  g_mutex_unlock(&status->lock);
  g_autofree gchar *folder = g_build_filename(status->jobs, name, NULL);
  status->requests.request_job(folder, status->requests.data);
  return TRUE;
}

gchar *status_dup_job_folder(Status *status) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&status->lock);
  return g_strdup(status->job_folder);
}

void status_reload_job(Status *status, const gchar *folder) {
  g_mutex_lock(&status->lock);
  const gboolean is_running = g_strcmp0(folder, status->job_folder) == 0;
  status->now.changing_job |= is_running;
  g_mutex_unlock(&status->lock);
  if (is_running)
    status->requests.request_job(NULL, status->requests.data);
}

void status_ask_for_job_number(Status *status, guint16 number) {
  g_auto(GStrv) names = status_list_jobs(status);
  const gchar *found = NULL;
  guint matches = 0;
  for (gchar **name = names; *name; name++) {
    if (number_of(*name) == number) {
      found = *name;
      matches++;
    }
  }
  if (matches == 1) {
    status_ask_for_job(status, found);
    return;
  }

  g_autofree gchar *why = g_strdup_printf(
      "The PLC asked for job %u, but %u jobs' folders begin with that number.", number, matches);
  status_refuse_job(status, why);
}

void status_set_job(Status *status, const gchar *name, const gchar *folder) {
  guint16 number = folder ? number_of(folder) : 0;
  gchar *real_folder = folder ? realpath(folder, NULL) : NULL;
  g_mutex_lock(&status->lock);
  Snapshot *now = &status->now;
  set_text(&now->job, name);
  set_text(&now->refusal, NULL);
  now->job_number = number;
  now->changing_job = FALSE;
  set_text(&status->outage, NULL);
  now->latest.time = 0;
  /* A job that is only loaded again goes on counting. */
  if (g_strcmp0(real_folder, status->job_folder) != 0)
    memset(now->counts, 0, sizeof now->counts);
  g_free(status->job_folder);
  status->job_folder = real_folder;
  g_mutex_unlock(&status->lock);
  save_counts(status);
}
