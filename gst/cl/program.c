/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cl/program.h"

#include <gio/gio.h>
#include <string.h>

#define GST_CAT_DEFAULT gst_cl_debug

/* Compilers print a count of their warnings to stderr. The option -w would also hide those that
 * clkernel makes errors. */
#define NO_WARNINGS "#ifdef __clang__\n#pragma clang diagnostic ignored \"-Weverything\"\n#endif\n"

/* One build at a time in the process: the compilers inside drivers are not all re-entrant, and a
 * second element that wants the same program should wait for it. */
G_LOCK_DEFINE_STATIC(building);

/* Appends a file with its `#include "name"` lines expanded, each file once. Drivers look for
 * includes on disk, where embedded files are not. A name starts at kernels/; or, in a header that
 * the host includes too, with "../" or with no folder, at the including file's. */
static gboolean append_source(GString *source, const gchar *file, GHashTable *seen,
                              GError **error) {
  if (!g_hash_table_add(seen, g_strdup(file)))
    return TRUE;

  g_autofree gchar *path = g_strconcat("/gst/clinspect/kernels/", file, NULL);
  g_autoptr(GBytes) bytes = g_resources_lookup_data(path, G_RESOURCE_LOOKUP_FLAGS_NONE, error);
  if (!bytes)
    return FALSE;

  g_autofree gchar *text = g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  g_string_append_printf(source, "#line 1 \"%s\"\n", file);
  for (guint i = 0; lines[i]; i++) {
    if (!g_str_has_prefix(lines[i], "#include \"")) {
      g_string_append_printf(source, "%s\n", g_str_equal(lines[i], "#pragma once") ? "" : lines[i]);
      continue;
    }
    g_auto(GStrv) parts = g_strsplit(lines[i], "\"", 3);
    const gboolean relative = *parts[1] == '.' || !strchr(parts[1], '/');
    g_autofree gchar *folder = g_path_get_dirname(file);
    g_autofree gchar *base = g_strconcat("/", relative ? folder : "", NULL);
    g_autofree gchar *included = g_canonicalize_filename(parts[1], base);
    if (!append_source(source, included + 1, seen, error))
      return FALSE;
    g_string_append_printf(source, "#line %u \"%s\"\n", i + 2, file);
  }
  return TRUE;
}

static gchar *build_log(cl_program program, cl_device_id device) {
  gsize size = 0;
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  gchar *log = g_malloc0(size + 1);
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
  return g_strstrip(log);
}

/* NVIDIA's and Oclgrind's messages ignore "#line", and count the lines of the whole source. */
static gboolean follow_line_directives(const GMatchInfo *match, GString *log, gpointer source) {
  g_autofree gchar *digits = g_match_info_fetch(match, 1);
  g_auto(GStrv) lines = g_strsplit(source, "\n", -1);
  const guint64 line = MIN(g_ascii_strtoull(digits, NULL, 10), g_strv_length(lines));
  guint64 at = line > 1 ? line - 2 : 0;
  while (at > 0 && !g_str_has_prefix(lines[at], "#line "))
    at--;
  gchar *name = NULL;
  const guint64 first = g_ascii_strtoull(lines[at] + strlen("#line "), &name, 10);
  g_string_append_printf(log, "%s:%" G_GUINT64_FORMAT, g_strstrip(g_strdelimit(name, "\"", ' ')),
                         first + line - at - 2);
  return FALSE;
}

static cl_program build(GstClContext *context, const gchar *file, const gchar *options,
                        const gchar *text, GError **error) {
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GString) source = g_string_new(NO_WARNINGS);
  if (!append_source(source, file, seen, error))
    return NULL;
  g_string_append(source, text ? text : "");

  cl_int status;
  const gchar *whole = source->str;
  cl_program program = clCreateProgramWithSource(context->handle, 1, &whole, NULL, &status);
  if (!gst_cl_check(status, error, "loading %s", file))
    return NULL;

  GST_INFO_OBJECT(context, "building %s with %s", file, options);
  g_autoptr(GError) failure = NULL;
  status = clBuildProgram(program, 1, &context->device.id, options, NULL, NULL);
  if (gst_cl_check(status, &failure, "building %s for \"%s\"", file, context->device.name))
    return program;

  g_autofree gchar *raw = build_log(program, context->device.id);
  g_autoptr(GRegex) location =
      g_regex_new("^(?:<kernel>|input\\.cl):(\\d+)", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
  g_autofree gchar *log =
      g_regex_replace_eval(location, raw, -1, 0, 0, follow_line_directives, source->str, NULL);
  if (text && status == CL_BUILD_PROGRAM_FAILURE)
    gst_cl_bad_setting(error, "The source does not compile:\n%s", log);
  else
    g_set_error(error, failure->domain, failure->code, "%s\nOptions: %s\nBuild log:\n%s",
                failure->message, options, log);
  clReleaseProgram(program);
  return NULL;
}

cl_program gst_cl_build_program(GstClContext *context, const gchar *file, const gchar *options,
                                const gchar *text, GError **error) {
  const gchar *extra = g_getenv("GST_CL_BUILD_OPTIONS");
  g_autofree gchar *all =
      g_strjoin(" ", "-cl-std=CL1.2", context->device.build_options, options, extra, NULL);
  g_autofree gchar *key = g_strjoin(" ", file, all, NULL);

  G_LOCK(building);
  cl_program program = text ? NULL : g_hash_table_lookup(context->programs, key);
  if (!program && (program = build(context, file, all, text, error)) && !text)
    g_hash_table_insert(context->programs, g_steal_pointer(&key), program);
  G_UNLOCK(building);
  return program;
}

cl_program gst_cl_copy_program(GstClContext *context, cl_program program, GError **error) {
  gsize size = 0;
  cl_int status = clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
  g_autofree guchar *binary = g_malloc(size);
  if (status == CL_SUCCESS)
    status = clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);

  cl_program copy = NULL;
  if (status == CL_SUCCESS)
    copy = clCreateProgramWithBinary(context->handle, 1, &context->device.id, &size,
                                     (const guchar **)&binary, NULL, &status);
  G_LOCK(building);
  if (status == CL_SUCCESS)
    status = clBuildProgram(copy, 1, &context->device.id, "-cl-std=CL1.2", NULL, NULL);
  G_UNLOCK(building);
  if (!gst_cl_check(status, error, "copying a program"))
    g_clear_pointer(&copy, clReleaseProgram);
  return copy;
}
