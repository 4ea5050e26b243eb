/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "usage.h"

#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>

#include "percentile.h"

G_LOCK_DEFINE_STATIC(usage);
static gsize bytes, most_bytes;
static GHashTable *commands; /* by name, a GArray of microseconds */
static gboolean timing;

static void CL_CALLBACK forget(cl_mem mem, void *size) {
  G_LOCK(usage);
  bytes -= GPOINTER_TO_SIZE(size);
  G_UNLOCK(usage);
}

static cl_mem count(cl_mem mem, cl_mem_flags flags) {
  gsize size = 0;
  if (!mem || (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR)))
    return mem;
  clGetMemObjectInfo(mem, CL_MEM_SIZE, sizeof size, &size, NULL);
  clSetMemObjectDestructorCallback(mem, forget, GSIZE_TO_POINTER(size));
  G_LOCK(usage);
  bytes += size;
  most_bytes = MAX(most_bytes, bytes);
  G_UNLOCK(usage);
  return mem;
}

/* The program exports these two, so the plugin calls them in place of the loader's. */
cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret) {
  __typeof__(clCreateBuffer) *real = dlsym(RTLD_NEXT, __func__);
  return count(real(context, flags, size, host_ptr, errcode_ret), flags);
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                     const cl_image_desc *image_desc, void *host_ptr, cl_int *errcode_ret) {
  __typeof__(clCreateImage) *real = dlsym(RTLD_NEXT, __func__);
  return count(real(context, flags, image_format, image_desc, host_ptr, errcode_ret), flags);
}

/* A line is "NAME NANOSECONDS ns". */
static void note_command(GstDebugCategory *category, GstDebugLevel level, const gchar *file,
                         const gchar *function, gint line, GObject *object,
                         GstDebugMessage *message, gpointer data) {
  g_auto(GStrv) words = g_strsplit(gst_debug_message_get(message), " ", 3);
  G_LOCK(usage);
  if (timing && g_str_equal(gst_debug_category_get_name(category), "clprofile")) {
    if (!g_hash_table_contains(commands, words[0]))
      g_hash_table_insert(commands, g_strdup(words[0]), g_array_new(FALSE, FALSE, sizeof(gdouble)));
    const gdouble microseconds = g_ascii_strtod(words[1], NULL) / 1000;
    g_array_append_val(g_hash_table_lookup(commands, words[0]), microseconds);
  }
  G_UNLOCK(usage);
}

void usage_listen_to_commands(void) {
  commands = g_hash_table_new(g_str_hash, g_str_equal);
  gst_debug_remove_log_function(gst_debug_log_default);
  gst_debug_add_log_function(note_command, NULL, NULL);
  gst_debug_set_threshold_for_name("clprofile", GST_LEVEL_LOG);
}

void usage_time_commands(gboolean on) {
  G_LOCK(usage);
  timing = on;
  G_UNLOCK(usage);
}

void usage_print(void) {
  printf("\"bytes\": %zu, \"commands\": {", most_bytes);
  g_autoptr(GList) names = commands ? g_hash_table_get_keys(commands) : NULL;
  for (const GList *name = names; name; name = name->next) {
    GArray *times = g_hash_table_lookup(commands, name->data);
    printf("%s\"%s\": [%f, %u]", name->prev ? ", " : "", (const gchar *)name->data,
           percentile(times, 50), times->len);
  }
  printf("}");
}
