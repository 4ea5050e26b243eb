/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A job's settings as text: job.ini, or a launch line. docs/jobs.md has the format.
 *
 * Reading checks only the form, so a document can hold keys and elements that this version does not
 * know. Saving keeps them, the comments, and each line that was not edited. A document is for one
 * thread at a time, and must not be edited once a job runs it: edit a copy. */
#pragma once

#include <gst/gst.h>

#include "clinspect/api.h"

#define GST_CL_JOB_FILE "job.ini"
#define GST_CL_JOB_VERSION 1
#define GST_CL_JOB_MAX_VALUES 32

typedef struct {
  gchar *key;   /* in lower case, with hyphens */
  gchar *value; /* without quotes */
  guint line;   /* 0 if it is not from a file */
  gchar *above; /* the comments and blank lines before it */
  gchar *text;  /* the line as it is saved */
  gchar *after; /* the comment at the end of that, or "" */
} GstClSetting;

typedef struct {
  gchar *name;
  guint line;
  gchar *above, *text;
  GPtrArray *settings; /* of GstClSetting */
} GstClGroup;

typedef struct {
  gchar *file;               /* as the user gave it; NULL for a launch line */
  gchar *folder;             /* absolute, without links: where paths start from */
  GPtrArray *groups;         /* of GstClGroup: [job], and one for each element */
  gchar *tail;               /* the comments at the end */
  gboolean may_only_measure; /* or else some element must be able to fail a part */
} GstClDocument;

/* `path` is a job's folder or its file. */
GST_CL_API GstClDocument *gst_cl_document_load(const gchar *path, GError **error);

/* The same for text that is not on disk, or not yet. NULL `text` gives a job without elements. */
GST_CL_API GstClDocument *gst_cl_document_parse(const gchar *path, const gchar *text,
                                                GError **error);

/* Elements in a row, as gst-launch-1.0 takes them. Paths start from the current folder. */
GST_CL_API GstClDocument *gst_cl_document_parse_launch(const gchar *name, const gchar *line,
                                                       GError **error);

GST_CL_API GstClDocument *gst_cl_document_copy(const GstClDocument *self);
GST_CL_API GstClDocument *gst_cl_document_ref(GstClDocument *self);
GST_CL_API void gst_cl_document_unref(GstClDocument *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClDocument, gst_cl_document_unref)

/* These return NULL for what is not there. The name of a group is in any case. */
GST_CL_API GstClGroup *gst_cl_document_find(const GstClDocument *self, const gchar *group);
GST_CL_API GstClSetting *gst_cl_group_find(const GstClGroup *group, const gchar *key);
GST_CL_API const gchar *gst_cl_document_get(const GstClDocument *self, const gchar *group,
                                            const gchar *key);

/* Whether the group is an element of that type, such as "clnovelty". */
GST_CL_API gboolean gst_cl_group_is(const GstClGroup *group, const gchar *element);

/* The items of a list in [job], such as "views", which commas or spaces separate. */
GST_CL_API GStrv gst_cl_document_dup_list(const GstClDocument *self, const gchar *key);

/* Whether the document has the element of each ELEMENT.FIELD among `values` that begins with
 * `prefix`, and there are not too many. */
GST_CL_API gboolean gst_cl_document_check_values(const GstClDocument *self, GStrv values,
                                                 const gchar *prefix, GError **error);

/* The name in [job], or else the folder's. */
GST_CL_API gchar *gst_cl_document_dup_name(const GstClDocument *self);

/* The absolute path that a setting means. One from Windows has backslashes between its folders. */
gchar *gst_cl_document_resolve_path(const GstClDocument *self, const gchar *typed);

/* Adds a group before the one named `before`, or at the end. `comment` is plain text, or NULL. */
GST_CL_API gboolean gst_cl_document_add(GstClDocument *self, const gchar *group,
                                        const gchar *comment, const gchar *before, GError **error);
GST_CL_API void gst_cl_document_remove(GstClDocument *self, const gchar *group);

/* Adds or changes a key, or removes it if `value` is NULL. It refuses what would not be read back
 * as it is, such as a line break. */
GST_CL_API gboolean gst_cl_document_set(GstClDocument *self, const gchar *group, const gchar *key,
                                        const gchar *value, GError **error);

/* The same for a number. With 0, the key stays as it is. */
gboolean gst_cl_document_set_number(GstClDocument *self, const gchar *group, const gchar *key,
                                    gint value, GError **error);

GST_CL_API gchar *gst_cl_document_to_text(const GstClDocument *self);

/* Writes its file atomically. */
GST_CL_API gboolean gst_cl_document_save(const GstClDocument *self, GError **error);

/* Sets an error that begins with the file and `line`, where there are such. Returns FALSE. */
gboolean gst_cl_document_fail(const GstClDocument *self, guint line, GError **error,
                              const gchar *format, ...) G_GNUC_PRINTF(4, 5);
