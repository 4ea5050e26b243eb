/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of all our elements: properties that need no code, presets, and no skipped frames.
 *
 * A property is a field of the instance. Its new value waits until the next frame or caps, and the
 * streaming thread then writes it to the field. So that thread reads fields without a lock, and a
 * frame sees one set of values. The value that a field has already is not written again, unless it
 * names a file. */
#pragma once

#include <gst/base/gstbasetransform.h>

#include "base/description.h"
#include "cl/error.h"

typedef struct {
  GstBaseTransform parent;
  GPtrArray *settings;
  gboolean pending;   /* a setting has a new value; under the object lock */
  gboolean streaming; /* caps have arrived since the start; under the object lock */
  gboolean being_created;
  gboolean unnotified; /* a setting is new since the last notification; under the object lock */
  gint holds;          /* under the object lock */
  gint refusals;       /* settings whose last value was out of range; atomic */
  gint enum_changes;   /* to what gst_cl_transform_get_enum() returns; atomic */
} GstClTransform;

typedef struct {
  GstBaseTransformClass parent;

  /* Optional. Runs in the streaming thread, with no lock held, just before fields are written. */
  void (*before_settings)(GstClTransform *self);

  /* Optional. Runs in the streaming thread after a field has been written. */
  void (*setting_applied)(GstClTransform *self, gconstpointer field, const GParamSpec *pspec);

  /* Checks all that needs no stream and no device: that files can be read, that limits agree. It
   * runs before start(), which a failure prevents, and on the copy below. Chain up. */
  gboolean (*check)(GstClTransform *self, GError **error);

  /* Optional. Whether `original`, which has caps and may be streaming or stopping, could go on with
   * the settings in the fields of `copy`. That is a new element in no bin, in the NULL state, which
   * has passed check() and is dropped afterwards. Runs in the thread that proposes the settings. */
  gboolean (*try_out)(GstClTransform *copy, GstClTransform *original, GError **error);
} GstClTransformClass;

#define GST_CL_TRANSFORM_CLASS(klass) ((GstClTransformClass *)(klass))
#define GST_TYPE_CL_TRANSFORM (gst_cl_transform_get_type())
GType gst_cl_transform_get_type(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClTransform, gst_object_unref)

#define GST_CL_PARAM (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS)
/* Read when the element starts. */
#define GST_CL_AT_START (GST_CL_PARAM | GST_PARAM_MUTABLE_READY)
/* Read for each frame. */
#define GST_CL_LIVE (GST_CL_PARAM | GST_PARAM_MUTABLE_PLAYING | GST_PARAM_CONTROLLABLE)
/* Can change while playing too, at the price of another configure(). For text and files. */
#define GST_CL_CONFIGURED (GST_CL_PARAM | GST_PARAM_MUTABLE_PLAYING)

/* Installs a property that lives in `Type.field`: a gint (also for enums), guint, gboolean,
 * gdouble or gchar *, which the base class owns. An empty string becomes NULL in the field. */
#define gst_cl_install(klass, Type, field, pspec)                                                  \
  gst_cl_transform_class_install(G_OBJECT_CLASS(klass), G_STRUCT_OFFSET(Type, field), (pspec))
void gst_cl_transform_class_install(GObjectClass *klass, guint offset, GParamSpec *pspec);

/* The get_property() of such a class, for one that has other properties as well. */
void gst_cl_transform_get_setting(GObject *object, guint id, GValue *value, GParamSpec *pspec);

/* Whether a setting still has a value that was given when the element was created. */
gboolean gst_cl_transform_was_created_with(GstClTransform *self, GParamSpec *pspec);

/* Between a call with TRUE and one with FALSE, frames keep the old values, so that none sees half
 * of a change. Any thread. */
void gst_cl_transform_hold_settings(GstClTransform *self, gboolean hold);

gboolean gst_cl_is_started(GstClTransform *self);

/* Fails while the last value given to a setting was out of its range. The setting has kept the one
 * before, which is not what the user meant to inspect with. Any thread. */
gboolean gst_cl_transform_check_ranges(GstClTransform *self, GError **error);

/* Writes the fields of an element that is not streaming, and runs its check(). */
gboolean gst_cl_transform_settle(GstClTransform *self, GError **error);

/* Whether two values of a setting give the same field. */
gboolean gst_cl_transform_same_value(const GValue *a, const GValue *b);

/* The value of the enum property `name` that the next frame will see. Any thread. */
gint gst_cl_transform_get_enum(GstClTransform *self, const gchar *name);

/* Adds always-present "sink" and "src" pad templates. */
void gst_cl_transform_class_add_pads(gpointer klass, const gchar *sink_caps, const gchar *src_caps);

/* Posts `error` and frees it. Returns GST_FLOW_ERROR. */
GstFlowReturn gst_cl_transform_fail(gpointer self, GError *error);

#define GST_CL_AUTHOR "The gst-clinspect developers"
