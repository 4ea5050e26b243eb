/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdio.h>

#include "base/description.h"
#include "job/builder.h"

#define DIGITS 16

static void add_text(GChecksum *sum, const gchar *text) {
  g_checksum_update(sum, (const guchar *)(text ? text : ""), text ? (gssize)strlen(text) + 1 : 1);
}

/* Not mapped: a file that is overwritten meanwhile would then end the process. */
static void add_file(GChecksum *sum, const gchar *path) {
  g_autoptr(GChecksum) contents = g_checksum_new(G_CHECKSUM_SHA256);
  FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : NULL;
  guchar piece[1 << 16];
  while (file && !feof(file) && !ferror(file))
    g_checksum_update(contents, piece, (gssize)fread(piece, 1, sizeof piece, file));
  add_text(sum, file ? g_checksum_get_string(contents) : NULL);
  if (file)
    fclose(file);
}

static void add_property(GChecksum *sum, GstElement *element, GParamSpec *pspec) {
  const GstClContent content = gst_cl_param_get_content(pspec);
  if ((pspec->flags & G_PARAM_READWRITE) != G_PARAM_READWRITE ||
      pspec->owner_type == GST_TYPE_OBJECT || G_IS_PARAM_SPEC_OBJECT(pspec) ||
      content == GST_CL_HOLDS_OUTPUT_FILE)
    return;
  g_auto(GValue) value = G_VALUE_INIT;
  g_object_get_property(G_OBJECT(element), pspec->name, &value);
  if (g_param_value_defaults(pspec, &value))
    return;

  add_text(sum, pspec->name);
  if (content == GST_CL_HOLDS_FILE || content == GST_CL_HOLDS_FILES) {
    g_auto(GStrv) paths =
        g_strsplit(g_value_get_string(&value), ":", content == GST_CL_HOLDS_FILES ? -1 : 1);
    for (gchar **path = paths; *path; path++)
      add_file(sum, *path);
  } else {
    g_autofree gchar *text = gst_value_serialize(&value);
    add_text(sum, text);
  }
}

static gint compare_names(gconstpointer a, gconstpointer b) {
  return strcmp((*(GParamSpec *const *)a)->name, (*(GParamSpec *const *)b)->name);
}

gchar *gst_cl_compute_revision(const GPtrArray *row) {
  g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
  for (guint i = 0; i < row->len; i++) {
    GstElement *element = row->pdata[i];
    add_text(sum, GST_OBJECT_NAME(element));
    add_text(sum, G_OBJECT_TYPE_NAME(element));
    guint count = 0;
    g_autofree GParamSpec **all =
        g_object_class_list_properties(G_OBJECT_GET_CLASS(element), &count);
    qsort(all, count, sizeof *all, compare_names);
    for (guint k = 0; k < count; k++)
      add_property(sum, element, all[k]);
  }
  return g_strndup(g_checksum_get_string(sum), DIGITS);
}
