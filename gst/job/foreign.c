/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GStreamer has no way to ask an element whether it drops frames, so the known ones are listed. One
 * that is not is caught when it first loses a frame. */
#include "job/foreign.h"

#include "base/description.h"

/* An element that drops or repeats frames: always, or once `property` is set. */
static const struct {
  const gchar *factory, *property;
} uneven[] = {
    {"videorate"},
    {"imagefreeze"},
    {"valve"},
    {"interlace"},
    {"ivtc"},
    {"livesync"},
    {"videosegmentclip"},
    {"queue", "leaky"},
    {"identity", "drop-probability"},
    {"identity", "drop-buffer-flags"},
};

/* Elements that say what they find in messages have a property to switch those on or off. */
static const gchar *const message_switches[] = {"message", "post-messages", "updates",
                                                "postallmotion"};

static gboolean is_set(GstElement *element, const gchar *name) {
  GParamSpec *pspec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), name);
  g_auto(GValue) value = G_VALUE_INIT;
  if (pspec)
    g_object_get_property(G_OBJECT(element), name, &value);
  return pspec && !g_param_value_defaults(pspec, &value);
}

static gboolean is_analyser(GstElement *element) {
  const gchar *class = gst_element_get_metadata(element, GST_ELEMENT_METADATA_KLASS);
  g_autofree gchar *about = g_strconcat(
      class, " ", gst_element_get_metadata(element, GST_ELEMENT_METADATA_LONGNAME), NULL);
  for (guint i = 0; i < G_N_ELEMENTS(message_switches); i++)
    if (g_object_class_find_property(G_OBJECT_GET_CLASS(element), message_switches[i]))
      return TRUE;
  return g_regex_match_simple("analy[sz]|(?<!edge)detect|inference|match|track", about,
                              G_REGEX_CASELESS, 0);
}

const gchar *gst_cl_foreign_find_fault(GstElement *element) {
  const gchar *factory = GST_OBJECT_NAME(gst_element_get_factory(element));
  if (gst_cl_element_get_role(element) != GST_CL_ROLE_NONE)
    return NULL;
  if (g_str_equal(factory, "cljob"))
    return "cannot be inside a job.";
  for (guint i = 0; i < G_N_ELEMENTS(uneven); i++)
    if (g_str_equal(factory, uneven[i].factory) &&
        (!uneven[i].property || is_set(element, uneven[i].property)))
      return "drops or repeats frames, so a part could go by without a verdict, or get two.";
  return is_analyser(element)
             ? "analyses frames, but its result is not used: it could never fail a part. Of other "
               "plugins, a job can hold only filters, such as videocrop."
             : NULL;
}
