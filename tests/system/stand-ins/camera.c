/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes the place of a camera's source element, so that commands run as they are written. The
 * frames come from the launch line in STAND_IN_CAMERA. It is built once for each real source. */
#include <gst/gst.h>

static GstStaticPadTemplate src =
    GST_STATIC_PAD_TEMPLATE("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS_ANY);

/* Of the camera's settings, only the first has an effect. */
static void set_property(GObject *self, guint id, const GValue *value, GParamSpec *pspec) {
  g_autoptr(GstElement) sensor = gst_bin_get_by_name(GST_BIN(self), "sensor");
  if (id == 1 && sensor)
    gst_util_set_object_arg(G_OBJECT(sensor), pspec->name, g_value_get_string(value));
}

static void class_init(gpointer klass, gpointer unused) {
  g_auto(GStrv) settings =
      g_strsplit(g_str_equal(ELEMENT, "v4l2src")
                     ? "num-buffers device io-mode extra-controls"
                     : "num-buffers camera-name features exposure gain auto-packet-size",
                 " ", -1);
  G_OBJECT_CLASS(klass)->set_property = set_property;
  for (guint i = 0; settings[i]; i++)
    g_object_class_install_property(
        klass, i + 1, g_param_spec_string(settings[i], NULL, NULL, NULL, G_PARAM_WRITABLE));
  gst_element_class_add_static_pad_template(klass, &src);
  gst_element_class_set_static_metadata(klass, "Stand-in", "Source/Video", "A camera", PACKAGE);
}

static void init(GTypeInstance *self, gpointer unused) {
  GstElement *frames = gst_parse_bin_from_description(g_getenv("STAND_IN_CAMERA"), TRUE, NULL);
  g_autoptr(GstPad) pad = gst_element_get_static_pad(frames, "src");
  gst_bin_add(GST_BIN(self), frames);
  gst_element_add_pad(GST_ELEMENT(self), gst_ghost_pad_new("src", pad));
}

static gboolean plugin_init(GstPlugin *plugin) {
  const GType type = g_type_register_static_simple(
      GST_TYPE_BIN, "StandIn-" ELEMENT, sizeof(GstBinClass), class_init, sizeof(GstBin), init, 0);
  return gst_element_register(plugin, ELEMENT, GST_RANK_NONE, type);
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, PLUGIN, "A stand-in for a camera",
                  plugin_init, VERSION, "LGPL", PACKAGE, PACKAGE)
