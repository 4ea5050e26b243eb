/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/runner.h"

#include <string.h>

#include "base/flights.h"
#include "cl/memory/hostframe.h"
#include "cl/selftest.h"
#include "results/fields.h"
#include "results/missed.h"

#define GST_CAT_DEFAULT gst_cl_debug

/* A missing file may be put in its place without any setting changing. So configuring is tried
 * again this often, or less if it would take more than a tenth of the time. */
#define RETRY G_TIME_SPAN_SECOND
#define WARM_UP_FRAMES 2

typedef struct {
  GstClTask task;
  GstClUploader *uploader;
  GError *error;       /* from enqueuing */
  gboolean downloaded; /* the output comes to the host with the task */
} Pending;

struct GstClRunner {
  GstClFilter *filter;
  guint slots;
  Pending pending[GST_CL_MAX_SLOTS];
  GstClFlights *flights;
  GMutex class_lock; /* keeps enqueue() and collect() from running at the same time */

  GstClFormat opened;
  GstClSelection asked;           /* at the last configuring */
  GstClFrame converted, unpacked; /* the input's planes, and a colour output's */
  gboolean configured, setting_changed;
  GError *fault; /* why it is not configured, while frames go on */
  gint64 retry_at;
  gboolean is_running; /* from then on, a wrong setting does not stop the stream */
  gboolean unproven;   /* the settings have changed, and have not worked since */
  gint device_failed;  /* atomic */
};

typedef gboolean (*EnqueueFunc)(GstClFilter *self, GstClTask *task, GError **error);

static void drop_results(GstClTask *task) {
  g_clear_pointer(&task->result, gst_cl_result_free);
  g_clear_pointer(&task->spare, gst_cl_result_free);
}

/* Enqueuing */

static gboolean enqueue(GstClRunner *self, Pending *pending, EnqueueFunc function, GError **error) {
  GstClFilter *filter = self->filter;
  GstClTask *task = &pending->task;
  GstMemory *memory = task->output == task->buffer ? NULL : gst_buffer_peek_memory(task->output, 0);
  const GstClFrame *out = NULL;
  if ((memory && !(out = gst_cl_memory_overwrite(memory, error))) ||
      !(task->in = gst_cl_take_frame(task->queue, pending->uploader, task->buffer, &filter->info,
                                     filter->mosaic, filter->selection, &self->converted, error)))
    return FALSE;

  task->out = out;
  if (out && !GST_VIDEO_INFO_IS_GRAY(&filter->out_info)) {
    const GstClFormat planes = gst_cl_selected_format(&filter->out_info, GST_CL_NO_MOSAIC,
                                                      GST_CL_CHANNEL_ALL, task->queue->storage);
    task->out = gst_cl_frame_reserve(task->queue, &self->unpacked, &planes);
  }
  if (!function(filter, task, error))
    return FALSE;
  if (task->out != out)
    gst_cl_pack_frame(task->queue, task->out, &filter->out_info, out);
  pending->downloaded = out && gst_cl_memory_read_ahead(memory, task->queue);
  return TRUE;
}

static Pending *begin_task(GstClRunner *self, guint slot, GstBuffer *in, GstBuffer *out) {
  GstClFilter *filter = self->filter;
  Pending *pending = &self->pending[slot];
  pending->task = (GstClTask){
      filter->queue,
      .slot = slot,
      .buffer = in,
      .output = out,
      .result = gst_cl_analyser_new_result(filter, filter->info.width, filter->info.height),
      .notes = pending->task.notes};
  memset(pending->task.notes, 0, gst_cl_filter_class_of(filter)->notes_size);
  pending->downloaded = FALSE;
  gst_cl_queue_enter(filter->queue, slot);
  return pending;
}

/* Configuring */

static gboolean warm_up(GstClRunner *self, GError **error) {
  GstClFilter *filter = self->filter;
  const GstClFilterClass *klass = gst_cl_filter_class_of(filter);
  const gsize size = filter->info.size;
  g_autoptr(GstBuffer) blank = gst_buffer_new_wrapped(g_malloc0(size), size);
  g_autoptr(GstBuffer) out =
      filter->out_allocator
          ? gst_buffer_new_allocate(filter->out_allocator, filter->out_info.size, NULL)
          : gst_buffer_ref(blank);
  GST_BUFFER_FLAG_SET(blank, GST_BUFFER_FLAG_DECODE_ONLY);

  gboolean done = TRUE;
  for (guint i = 0; done && i < MAX(WARM_UP_FRAMES, self->slots); i++) {
    Pending *pending = begin_task(self, i % self->slots, blank, out);
    done = enqueue(self, pending, klass->warm_up ? klass->warm_up : klass->enqueue, error);
    done = gst_cl_queue_wait(filter->queue, done ? error : NULL) && done;
    gst_cl_uploader_end(pending->uploader, NULL);
    drop_results(&pending->task);
  }
  return done;
}

/* What the properties and the element ask for. It is GST_CL_CHANNEL_AUTO if neither does. */
static gboolean ask_for_channel(GstClFilter *filter, GstClSelection *selection, GError **error) {
  const GstClFilterClass *klass = gst_cl_filter_class_of(filter);
  const gboolean implied = filter->channel == GST_CL_CHANNEL_AUTO && filter->color;
  *selection = (GstClSelection){implied ? GST_CL_CHANNEL_DISTANCE : filter->channel};
  if (selection->channel == GST_CL_CHANNEL_DISTANCE &&
      !gst_cl_parse_color(filter->color, &selection->color, error))
    return FALSE;
  if (klass->choose_channel)
    klass->choose_channel(filter, selection);
  return TRUE;
}

static gboolean select_channel(GstClRunner *self, GError **error) {
  GstClFilter *filter = self->filter;
  if (!ask_for_channel(filter, &self->asked, error))
    return FALSE;
  GstClSelection selection = self->asked;
  if (selection.channel > GST_CL_CHANNEL_LUMA && !gst_cl_has_colour(&filter->info, filter->mosaic))
    return gst_cl_lacks_colour(error,
                               filter->channel != GST_CL_CHANNEL_AUTO
                                   ? "\"channel\" asks for colour"
                               : filter->color ? "\"color\" is set"
                                               : "The reference is in colour",
                               "set channel=luma to inspect brightness alone");

  if (filter->output == GST_CL_OUTPUT_COLOUR && !GST_VIDEO_INFO_IS_GRAY(&filter->out_info))
    selection.channel = GST_CL_CHANNEL_COMPONENTS;
  else if (selection.channel == GST_CL_CHANNEL_AUTO)
    selection.channel = gst_cl_filter_class_of(filter)->colour_use == GST_CL_COLOUR_IF_ANY
                            ? GST_CL_CHANNEL_ALL
                            : GST_CL_CHANNEL_LUMA;
  filter->selection = selection;
  filter->format = gst_cl_selected_format(&filter->info, filter->mosaic, selection.channel,
                                          filter->queue->storage);
  GST_DEBUG_OBJECT(filter, "inspects %s of %dx%d pixels with %d bits, kept in %s",
                   gst_cl_channel_name(selection.channel), filter->format.width,
                   filter->format.height, filter->format.bits,
                   filter->format.storage == GST_CL_STORAGE_IMAGE ? "images" : "buffers");
  return TRUE;
}

static gboolean wants_another_channel(GstClRunner *self) {
  if (!gst_cl_filter_class_of(self->filter)->choose_channel)
    return FALSE;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->class_lock);
  GstClSelection asked;
  return ask_for_channel(self->filter, &asked, NULL) &&
         (asked.channel != self->asked.channel || asked.color != self->asked.color);
}

static gboolean is_device_failure(const GError *error) {
  return error->domain == GST_LIBRARY_ERROR;
}

gboolean gst_cl_runner_configure(GstClRunner *self, GError **error) {
  GstClFilter *filter = self->filter;
  const GstClFilterClass *klass = gst_cl_filter_class_of(filter);
  const gboolean excused = self->unproven && self->is_running;
  const gint64 began = g_get_monotonic_time();
  g_clear_error(&self->fault);
  const gboolean setting_changed = self->setting_changed;
  self->setting_changed = FALSE;
  gboolean done = select_channel(self, &self->fault) &&
                  (!klass->configure || klass->configure(filter, &self->fault));
  done = gst_cl_queue_wait(filter->queue, done ? &self->fault : NULL) && done;
  self->configured = done && warm_up(self, &self->fault);
  self->retry_at = began + MAX(RETRY, 10 * (g_get_monotonic_time() - began));
  self->unproven &= !self->configured;
  GST_DEBUG_OBJECT(filter, "%s%s", self->configured ? "is configured" : "cannot be configured: ",
                   self->configured ? "" : self->fault->message);
  /* The source may have a colour format too. */
  if (setting_changed && gst_cl_is_lack_of_colour(self->fault))
    gst_base_transform_reconfigure_sink(GST_BASE_TRANSFORM(filter));
  if (self->configured || gst_cl_is_lack_of_colour(self->fault) ||
      (excused && !is_device_failure(self->fault)))
    return TRUE;

  g_atomic_int_set(&self->device_failed, is_device_failure(self->fault));
  g_propagate_error(error, g_steal_pointer(&self->fault));
  return FALSE;
}

gboolean gst_cl_runner_is_configured(const GstClRunner *self, GError **error) {
  if (self->fault)
    g_propagate_error(error, g_error_copy(self->fault));
  return self->configured;
}

void gst_cl_runner_note_setting(GstClRunner *self, gboolean configured) {
  /* With a triggered camera, settings can change long before the first frame. A wrong one must not
   * stop the stream then either. */
  self->is_running |= self->configured;
  self->configured &= !configured;
  self->setting_changed = self->unproven = TRUE;
}

/* Landing */

/* Even an element that normally gives no result adds a blind one. Without it, the next element
 * would inspect the black output frame and pass it. */
static void make_blind(GstClRunner *self, GstClTask *task, const GError *cause) {
  const gchar *kind = gst_cl_filter_class_of(self->filter)->parent.kind;
  g_autofree gchar *name = gst_element_get_name(self->filter);
  drop_results(task);
  task->result = gst_cl_result_new(name, kind ? kind : "filter", self->filter->info.width,
                                   self->filter->info.height);
  gst_cl_result_blind(task->result, "%s", cause->message);
  if (task->output != task->buffer)
    gst_buffer_memset(task->output, 0, 0, gst_buffer_get_size(task->output));
}

static gboolean is_excused(const GstClRunner *self, const GError *error) {
  return self->fault || gst_cl_is_lack_of_colour(error) ||
         (g_error_matches(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS) &&
          self->is_running);
}

static gboolean collect(GstClRunner *self, Pending *pending, GError **error) {
  const GstClFilterClass *klass = gst_cl_filter_class_of(self->filter);
  GstClTask *task = &pending->task;
  if (pending->downloaded)
    gst_cl_memory_arrived(gst_buffer_peek_memory(task->output, 0));
  if (pending->error && !is_excused(self, pending->error)) {
    g_propagate_error(error, g_steal_pointer(&pending->error));
    return FALSE;
  }
  if (pending->error) {
    make_blind(self, task, pending->error);
    return TRUE;
  }
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->class_lock);
  self->unproven = FALSE;
  return !klass->collect || klass->collect(self->filter, task, error);
}

/* With detect=false there is normally no result. But while such an element is learning or blind its
 * map is clean, and the next element would pass that, so the result is sent after all. */
static void deliver(GstClFilter *filter, GstClTask *task) {
  if (task->spare && task->output != task->buffer &&
      (task->spare->learning || GST_CL_VALUE_OF(task->spare->fields, "why"))) {
    task->result = g_steal_pointer(&task->spare);
    gst_structure_set(task->result->fields, "flagged-pixels", G_TYPE_INT, 0, NULL);
  }
  if (task->result)
    gst_cl_analyser_deliver(filter, g_steal_pointer(&task->result), task->output);
  else
    filter->parent.blind = FALSE;
  drop_results(task);
}

static void log_landing(const GstClRunner *self, const Pending *pending, gboolean done) {
  const GstClTask *task = &pending->task;
  GST_DEBUG_OBJECT(self->filter, "frame %p %s%s", task->buffer,
                   !done                          ? "is dropped after an error"
                   : task->output == task->buffer ? "goes on untouched"
                   : pending->downloaded          ? "gives a new frame, on the host"
                                                  : "gives a new frame, on the device",
                   done && pending->error ? ", and is blind" : "");
}

static GstFlowReturn land(gpointer data, guint slot, gboolean wanted) {
  GstClRunner *self = data;
  Pending *pending = &self->pending[slot];
  GstClTask *task = &pending->task;
  g_autoptr(GError) error = NULL;
  const gboolean done =
      gst_cl_queue_await(task->queue, slot, &error) && wanted && collect(self, pending, &error);
  log_landing(self, pending, done);
  gst_cl_uploader_end(pending->uploader,
                      done && task->output == task->buffer ? task->buffer : NULL);
  g_clear_error(&pending->error);
  if (task->output != task->buffer)
    gst_buffer_unref(task->buffer);

  if (done) {
    self->is_running = TRUE;
    deliver(self->filter, task);
    return gst_pad_push(GST_BASE_TRANSFORM_SRC_PAD(self->filter), task->output);
  }
  drop_results(task);
  gst_buffer_unref(task->output);
  if (error && is_device_failure(error))
    g_atomic_int_set(&self->device_failed, TRUE);
  if (wanted)
    gst_cl_post_error(self->filter, error);
  return GST_FLOW_ERROR;
}

/* After the driver has failed, nothing that the device holds may judge another frame. */
GstFlowReturn gst_cl_runner_drain(GstClRunner *self, gboolean forgiven) {
  const GstFlowReturn flow = gst_cl_flights_drain(self->flights, forgiven);
  if (g_atomic_int_get(&self->device_failed))
    gst_cl_runner_close(self);
  return flow;
}

/* Running */

/* Zones are easily chained without output=input, and the second would then pass the first's mask.
 * This follows enqueue(), in which a detector that is only a filter gives up its result. */
static void refuse_paint(const GstClTask *task, GError **error) {
  GstCustomMeta *meta = gst_buffer_get_custom_meta(task->buffer, GST_CL_PAINTED_META);
  if (!meta || !task->result)
    return;
  const gchar *painter = gst_structure_get_string(gst_custom_meta_get_structure(meta), "element");
  gst_cl_bad_setting(error,
                     "This element would inspect the frame that %s has painted, and not the "
                     "camera's. Give %s output=input. If its frame is what you mean to inspect, "
                     "name that with \"output\", or set detect=false.",
                     painter, painter);
}

/* Takes `in`. */
static GstFlowReturn start_task(GstClRunner *self, GstBuffer *in, guint part) {
  GstClFilter *filter = self->filter;
  GstBaseTransform *base = GST_BASE_TRANSFORM(filter);
  const GstClFilterClass *klass = gst_cl_filter_class_of(filter);
  guint slot = 0;
  GstBuffer *out = NULL;
  GstFlowReturn flow =
      gst_cl_flights_next_slot(self->flights, &slot) ? GST_FLOW_OK : GST_FLOW_ERROR;
  if (flow == GST_FLOW_OK && filter->output == GST_CL_OUTPUT_INPUT) {
    out = in = gst_buffer_make_writable(in);
    if (!filter->mosaic)
      gst_cl_host_frame_describe_unpadded(&filter->info, in);
  } else if (flow == GST_FLOW_OK) {
    flow = GST_BASE_TRANSFORM_GET_CLASS(base)->prepare_output_buffer(base, in, &out);
  }
  if (flow != GST_FLOW_OK) {
    gst_buffer_unref(in);
    return flow;
  }

  g_mutex_lock(&self->class_lock);
  Pending *pending = begin_task(self, slot, in, out);
  pending->task.part = part;
  GST_DEBUG_OBJECT(filter, "frame %p at %" GST_TIME_FORMAT " starts in slot %u", in,
                   GST_TIME_ARGS(GST_BUFFER_PTS(in)), slot);
  if (self->fault)
    pending->error = g_error_copy(self->fault);
  else if (enqueue(self, pending, klass->enqueue, &pending->error))
    refuse_paint(&pending->task, &pending->error);
  g_mutex_unlock(&self->class_lock);
  gst_cl_queue_submit(filter->queue);
  return gst_cl_flights_start(self->flights);
}

static guint count_outputs(GstClRunner *self, GstBuffer *buffer) {
  const GstClFilterClass *klass = gst_cl_filter_class_of(self->filter);
  if (!klass->count_outputs || self->fault)
    return 1;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->class_lock);
  return klass->count_outputs(self->filter, buffer);
}

static GstFlowReturn push_gap(GstClRunner *self, GstBuffer *buffer) {
  GstBaseTransform *base = GST_BASE_TRANSFORM(self->filter);
  const GstFlowReturn flow = gst_cl_flights_drain(self->flights, FALSE);
  GST_DEBUG_OBJECT(base, "frame %p gives no output, and becomes a gap", buffer);
  gst_pad_push_event(base->srcpad, gst_cl_gap_new(buffer, &base->segment));
  gst_buffer_unref(buffer);
  return flow;
}

static GstFlowReturn start_tasks(GstClRunner *self, GstBuffer *buffer) {
  const guint count = count_outputs(self, buffer);
  if (count == 0)
    return push_gap(self, buffer);
  for (guint part = 0; part + 1 < count; part++) {
    const GstFlowReturn flow = start_task(self, gst_buffer_ref(buffer), part);
    if (flow != GST_FLOW_OK) {
      gst_buffer_unref(buffer);
      return flow;
    }
  }
  return start_task(self, buffer, count - 1);
}

static GstFlowReturn get_ready(GstClRunner *self) {
  self->configured = self->configured && !wants_another_channel(self);
  const gboolean due = !self->configured && (!self->fault || self->setting_changed ||
                                             g_get_monotonic_time() > self->retry_at);
  if (due && gst_cl_runner_drain(self, FALSE) == GST_FLOW_ERROR)
    return GST_FLOW_ERROR;
  if (!self->filter->queue)
    return GST_FLOW_NOT_NEGOTIATED;
  GError *error = NULL;
  if (due && !gst_cl_runner_configure(self, &error))
    return gst_cl_transform_fail(self->filter, error);
  self->setting_changed = FALSE;
  return GST_FLOW_OK;
}

GstFlowReturn gst_cl_runner_run(GstClRunner *self, GstBuffer *buffer) {
  GstFlowReturn flow = get_ready(self);
  if (flow == GST_FLOW_OK)
    flow = start_tasks(self, buffer);
  else
    gst_buffer_unref(buffer);
  if (flow == GST_FLOW_ERROR)
    gst_cl_runner_drain(self, FALSE);
  return flow;
}

/* Opening and closing */

void gst_cl_runner_close(GstClRunner *self) {
  GstClFilter *filter = self->filter;
  self->configured = FALSE;
  g_atomic_int_set(&self->device_failed, FALSE);
  if (!filter->queue)
    return;

  if (gst_cl_filter_class_of(filter)->release)
    gst_cl_filter_class_of(filter)->release(filter);
  for (guint slot = 0; slot < self->slots; slot++)
    g_clear_pointer(&self->pending[slot].uploader, gst_cl_uploader_free);
  gst_cl_frame_release(filter->queue, &self->converted);
  gst_cl_frame_release(filter->queue, &self->unpacked);
  gst_clear_object(&filter->out_allocator);
  filter->format = (GstClFormat){0};

  GST_OBJECT_LOCK(filter);
  g_autoptr(GstClQueue) queue = g_steal_pointer(&filter->queue);
  g_autoptr(GstAllocator) allocator = g_steal_pointer(&filter->in_allocator);
  GST_OBJECT_UNLOCK(filter);
}

gboolean gst_cl_runner_open(GstClRunner *self, const GstClFormat *format, GError **error) {
  GstClFilter *filter = self->filter;
  if (filter->queue && gst_cl_format_equal(format, &self->opened))
    return TRUE;
  gst_cl_runner_close(self);
  if (format->storage == GST_CL_STORAGE_IMAGE)
    gst_cl_choose_image_access(filter->context);
  GstClQueue *queue = gst_cl_queue_new(filter->context, format->storage, self->slots, error);
  if (!queue)
    return FALSE;

  self->opened = *format;
  for (guint slot = 0; slot < self->slots; slot++)
    self->pending[slot].uploader = gst_cl_uploader_new(queue);
  GstAllocator *allocator = gst_cl_allocator_new(filter->context, NULL, GST_ELEMENT(filter));
  GST_OBJECT_LOCK(filter);
  filter->queue = queue;
  filter->in_allocator = allocator;
  GST_OBJECT_UNLOCK(filter);
  g_object_notify(G_OBJECT(filter), "active-storage");
  return TRUE;
}

GstClRunner *gst_cl_runner_new(GstClFilter *filter, guint frames_in_flight) {
  const guint slots = frames_in_flight > 1 ? frames_in_flight + 1 : 1;
  GstClRunner *self = g_new0(GstClRunner, 1);
  self->filter = filter;
  self->slots = slots;
  for (guint slot = 0; slot < slots; slot++)
    self->pending[slot].task.notes = g_malloc(MAX(gst_cl_filter_class_of(filter)->notes_size, 1));
  g_mutex_init(&self->class_lock);
  self->flights = gst_cl_flights_new(slots, land, self);
  return self;
}

void gst_cl_runner_free(GstClRunner *self) {
  gst_cl_flights_free(self->flights);
  gst_cl_runner_close(self);
  for (guint slot = 0; slot < self->slots; slot++)
    g_free(self->pending[slot].task.notes);
  g_mutex_clear(&self->class_lock);
  g_clear_error(&self->fault);
  g_free(self);
}
