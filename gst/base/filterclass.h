/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The structures of a GstClFilter, which elements, the negotiation and the runner all work on.
 * Elements include filter.h. */
#pragma once

#include "base/analyser.h"
#include "base/formats.h"

/* A custom meta on a frame that a detector has painted only because "output" was never set. Its
 * field "element" names that detector. */
#define GST_CL_PAINTED_META "GstClPaintedMeta"

/* The name of a custom upstream query. Whoever has a model sets "width" and "height" in it. */
#define GST_CL_MODEL_SIZE_QUERY "GstClModelSize"

/* One frame on its way through the element. */
typedef struct {
  GstClQueue *queue;
  guint slot;            /* of the queue */
  const GstClFrame *in;  /* in the filter's `format`. Not for collect() */
  const GstClFrame *out; /* likewise; NULL when the input goes on */
  GstBuffer *buffer;     /* that came in */
  GstBuffer *output;     /* that goes on, writable. It may be the same */
  guint part;            /* counts the outputs of one input, from 0 */
  GstClResult *result;   /* NULL for a filter, and for a detector with detect=false */
  GstClResult
      *spare; /* with detect=false: the result, which goes out only if it is blind or learning */
  gpointer notes; /* the class's `notes_size` zeroed bytes, from enqueue() to collect() */
} GstClTask;

/* Where a detector says that it is blind or learning, whether it detects or not. */
static inline GstClResult *gst_cl_task_status(const GstClTask *task) {
  return task->result ? task->result : task->spare;
}

typedef struct GstClRunner GstClRunner;

typedef struct {
  GstClAnalyser parent;
  gchar *device, *color;
  gint storage, frames_in_flight, channel;

  /* From the start. */
  GstClContext *context; /* written under the object lock */
  GstClStorage wanted_storage;
  GstClRunner *runner;

  /* From the caps and the channel. The queue lasts until the frames' size or depth changes. */
  GstVideoInfo info, out_info;
  GstClMosaic mosaic;
  GstClSelection selection;
  GstClFormat format; /* of the frames that the element is given */
  GstClOutput output;
  GstClQueue *queue; /* written under the object lock, as is `in_allocator` */
  GstAllocator *in_allocator, *out_allocator;
  gint auto_wants_colour; /* atomic. The element's to set, if its reference or model is in colour */
} GstClFilter;

/* What channel=auto means to an element. */
typedef enum {
  GST_CL_COLOUR_AS_LUMA, /* luma, of any format */
  GST_CL_COLOUR_IF_ANY,  /* R, G and B, unless the stream is grey */
} GstClColourUse;

typedef struct {
  GstClAnalyserClass parent;
  GstClColourUse colour_use;
  gsize notes_size;

  /* What goes out for a value of the "output" property, or for 0 if there is none. NULL: the input
   * goes on. With GST_CL_OUTPUT_COLOUR a task's two frames have the same planes: Y, U and V, or R,
   * G and B, or grey. */
  GstClOutput (*classify_output)(gint value);

  /* Optional, for new frames of another size. It returns FALSE while that is unknown. Any thread.
   */
  gboolean (*output_size)(GstClFilter *self, gint *width, gint *height);

  /* Optional, for an element whose reference decides what channel=auto means: it may replace
   * GST_CL_CHANNEL_AUTO. It runs before configure() and before each frame, and a new answer leads
   * to another configure(). If that answer needs colour, grey frames are blind. */
  void (*choose_channel)(GstClFilter *self, GstClSelection *selection);

  /* Optional. How many tasks, and so outputs, an input gives. With none it becomes a GAP event. */
  guint (*count_outputs)(GstClFilter *self, GstBuffer *buffer);

  /* Optional. Prepares for `format` and `queue`: reads files, fills constant buffers. It may wait.
   * Runs after new caps, and after a GST_CL_CONFIGURED property was set. If it fails while playing,
   * frames are blind, and it is tried again. So they are after gst_cl_lacks_colour(), here or in
   * enqueue(), even at the start. */
  gboolean (*configure)(GstClFilter *self, GError **error);

  /* Launches the frame's kernels and asks for what must be read back, without waiting. An error
   * from gst_cl_bad_setting() makes the frame blind, if an earlier one went out. */
  gboolean (*enqueue)(GstClFilter *self, GstClTask *task, GError **error);

  /* Optional. Fills in the result once the commands have run. It gives the queue no command. */
  gboolean (*collect)(GstClFilter *self, GstClTask *task, GError **error);

  /* Drivers finish compiling and allocating only at a kernel's first launch, so after configure()
   * two blank frames are enqueued and never collected. An element whose enqueue() would remember
   * them, or skip kernels that it needs later, has this take its place, with scratch state. */
  gboolean (*warm_up)(GstClFilter *self, GstClTask *task, GError **error);

  /* Optional. The queue is about to be freed: release all that was reserved in it. */
  void (*release)(GstClFilter *self);
} GstClFilterClass;

static inline const GstClFilterClass *gst_cl_filter_class_of(gconstpointer self) {
  return (const GstClFilterClass *)G_OBJECT_GET_CLASS(self);
}
