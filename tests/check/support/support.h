/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Drives elements as a user would: through the plugin, its properties, metas and bus. */
#pragma once

#include <gst/check/gstcheck.h>
#include <gst/check/gstharness.h>

#include "picture.h"
#include "scratch.h"

/* A suite's main(). Tests run in one process and share one OpenCL context, so each program is built
 * once. GST_CHECKS picks tests by name. */
#define SUITE(name, ...)                                                                           \
  int main(int argc, char **argv) {                                                                \
    return run_suite(name, __FILE__, (const NamedTest[]){__VA_ARGS__, {NULL}}, argc, argv);        \
  }
#define TEST(function)                                                                             \
  { #function, function }

typedef struct {
  const gchar *name;
  TFun function;
} NamedTest;

int run_suite(const gchar *name, const gchar *file, const NamedTest *tests, int argc, char **argv);

/* `full`; or `simulated` under Oclgrind, which is a thousand times slower than a device. */
gint scaled(gint full, gint simulated);

/* A context apart from the suite's, as an element makes it. */
GstContext *context_new(void);

/* The GstClContext that it carries, and that one's "uploads" or "downloads". */
GObject *context_in(GstContext *carrier);
guint64 transfers(GstContext *carrier, const gchar *direction);

/* Elements between two pads of the test. */
typedef struct {
  GstHarness *harness; /* NULL while the elements refuse to start, which each push tries again */
  GstElement *bin;
  GstElement *element; /* the first in the description */
  GstBus *bus;
  gint padding; /* bytes after each row of the pictures that are pushed */
} Rig;

/* From a launch line with printf conversions. */
Rig *rig_new(const gchar *format, ...) G_GNUC_PRINTF(1, 2);
void rig_free(Rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

/* Sets properties of the first element from "name=value name=value". Returns that text, which lasts
 * until the next call, to name the case in a failure. */
const gchar *rig_set(Rig *rig, const gchar *format, ...) G_GNUC_PRINTF(2, 3);

/* Flushes, as a seek does. */
void rig_flush(Rig *rig);

/* Pushes a picture, after new caps if it needs them. */
GstFlowReturn rig_push(Rig *rig, const Picture *picture);

/* Pushes a picture and returns the buffer that must have come out at once. */
GstBuffer *rig_process(Rig *rig, const Picture *picture);

/* The pixels of a buffer that has just come out. */
Picture *rig_picture(Rig *rig, GstBuffer *buffer);

/* Both of the above. */
Picture *rig_filter(Rig *rig, const Picture *picture);

/* The text of an error, or of the bus's first one; NULL if there is none. */
gchar *error_text(GstMessage *message);
gchar *pop_error(GstBus *bus);

/* The first error on the bus must hold each of the texts that follow, up to a NULL. */
void assert_error(GstBus *bus, ...) G_GNUC_NULL_TERMINATED;

/* Pushing the picture must fail, let nothing out, and post such an error. */
#define assert_refused(rig, picture, ...)                                                          \
  G_STMT_START {                                                                                   \
    fail_unless(rig_push(rig, picture) != GST_FLOW_OK);                                            \
    fail_if((rig)->harness &&gst_harness_buffers_in_queue((rig)->harness));                        \
    assert_error((rig)->bus, __VA_ARGS__, NULL);                                                   \
  }                                                                                                \
  G_STMT_END

/* Pushes the picture, whose first result must be blind, with `part` in the reason. */
void assert_blind(Rig *rig, const Picture *picture, const gchar *part);

/* Empties the bus, and counts its warnings, each of which must hold `part`. */
guint take_warnings(GstBus *bus, const gchar *part);

/* Parses a launch line into a pipeline that has the suite's OpenCL context. */
GstElement *pipeline_new(const gchar *format, ...) G_GNUC_PRINTF(1, 2);

/* Plays a pipeline to its end, which must not be an error, and stops it. */
void pipeline_run(GstElement *pipeline);

/* The same, returning the buffers that reached its appsink named "end". */
GPtrArray *pipeline_collect(GstElement *pipeline);

/* Plays a pipeline until its first error, and stops it. Returns a bus that holds that error. */
GstBus *pipeline_run_to_error(GstElement *pipeline);

/* The items of an array field. Missing ones fail the test. */
guint array_length(const GstStructure *structure, const gchar *field);
const GValue *array_item(const GstStructure *structure, const gchar *field, guint index);

/* The results on a buffer, in pipeline order, and a result's detections. */
guint count_results(GstBuffer *buffer);
const GstStructure *result_of(GstBuffer *buffer, guint index);
const GstStructure *detection_of(const GstStructure *result, guint index);

/* A numeric or boolean field of any type. */
gdouble number_of(const GstStructure *structure, const gchar *field);
#define assert_number(structure, field, expected)                                                  \
  fail_unless(number_of(structure, field) == (expected), "%s is %.10g, expected %.10g", field,     \
              number_of(structure, field), (gdouble)(expected))
