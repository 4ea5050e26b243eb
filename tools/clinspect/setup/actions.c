/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "setup/actions.h"

#include <glib/gstdio.h>

#include "cli.h"
#include "files/picture.h"
#include "job/grey.h"
#include "job/survey.h"
#include "setup/catalogue.h"
#include "setup/edits.h"
#include "web/jpeg.h"

#define THUMBNAIL_SIDE 192
#define LONGEST_SIDE 8192

/* Returns "" for what is not given. */
static const gchar *argument(const Request *request, const gchar *name) {
  const gchar *value = g_hash_table_lookup(request->query, name);
  return value && g_utf8_validate(value, -1, NULL) ? value : "";
}

static gboolean is_set(const Request *request, const gchar *name) {
  return g_str_equal(argument(request, name), "true");
}

/* The example that the request names, or else the camera's frame. */
static GstSample *get_picture(Setup *self, const Request *request, GError **error) {
  const gchar *example = argument(request, "example");
  return *example ? workspace_load_example(self->workspace, example, error)
                  : camera_get_frame(self->camera, error);
}

static void read_size(GstSample *frame, gint *width, gint *height) {
  gst_structure_get(gst_caps_get_structure(gst_sample_get_caps(frame), 0), "width", G_TYPE_INT,
                    width, "height", G_TYPE_INT, height, NULL);
}

/* Looking */

static JsonObject *describe_group(const GstClGroup *group) {
  JsonObject *settings = json_object_new(), *description = json_object_new();
  for (guint i = 0; i < group->settings->len; i++) {
    const GstClSetting *setting = group->settings->pdata[i];
    json_object_set_string_member(settings, setting->key, setting->value);
  }
  json_object_set_string_member(description, "name", group->name);
  json_object_set_object_member(description, "settings", settings);
  return description;
}

void actions_describe(const Setup *self, JsonObject *answer) {
  const Workspace *workspace = self->workspace;
  const Step *step = workspace_step(workspace);
  JsonArray *groups = json_array_new(), *examples = json_array_new();
  for (guint i = 0; i < step->document->groups->len; i++)
    if (step->document->groups->pdata[i] != gst_cl_document_find(step->document, "job"))
      json_array_add_object_element(groups, describe_group(step->document->groups->pdata[i]));
  for (guint i = 0; i < step->examples->len; i++)
    json_array_add_string_element(examples, step->examples->pdata[i]);
  g_autofree gchar *name = gst_cl_document_dup_name(step->document);
  g_autofree gchar *folder = g_filename_display_name(workspace->folder);
  const gchar *input = !self->camera                      ? "none"
                       : camera_is_pictures(self->camera) ? "pictures"
                                                          : "live";
  json_object_set_int_member(answer, "version", workspace->version);
  json_object_set_string_member(answer, "name", name);
  json_object_set_string_member(answer, "folder", folder);
  json_object_set_string_member(answer, "input", input);
  json_object_set_array_member(answer, "groups", groups);
  json_object_set_array_member(answer, "examples", examples);
  json_object_set_object_member(answer, "taught",
                                step->taught ? json_object_ref(step->taught) : NULL);
  json_object_set_boolean_member(answer, "is_new", !workspace->base);
  json_object_set_boolean_member(answer, "has_source",
                                 gst_cl_document_get(step->document, "job", "source") != NULL);
  json_object_set_boolean_member(answer, "has_changes", workspace_has_changes(workspace));
  json_object_set_boolean_member(answer, "can_undo", workspace->present > 0);
  json_object_set_boolean_member(answer, "can_redo",
                                 workspace->present + 1 < workspace->steps->len);
  json_object_set_int_member(answer, "saved", workspace->saved);
}

static gboolean get_state(Setup *self, const Request *request, GError **error) {
  actions_describe(self, request->answer);
  return TRUE;
}

static gboolean get_catalogue(Setup *self, const Request *request, GError **error) {
  json_object_set_object_member(request->answer, "elements", catalogue_describe());
  return TRUE;
}

static gboolean show_frame(Setup *self, const Request *request, GstSample *frame, GError **error) {
  g_autoptr(GBytes) jpeg = jpeg_of_frame(
      frame, is_set(request, "small") ? THUMBNAIL_SIDE : LONGEST_SIDE, &self->level_step);
  if (!jpeg)
    return cli_fail(error, "A frame of this format cannot be shown.");
  g_autofree gchar *text = g_base64_encode(g_bytes_get_data(jpeg, NULL), g_bytes_get_size(jpeg));
  g_autofree gchar *url = g_strconcat("data:image/jpeg;base64,", text, NULL);
  gint width = 0, height = 0;
  read_size(frame, &width, &height);
  json_object_set_string_member(request->answer, "picture", url);
  json_object_set_int_member(request->answer, "width", width);
  json_object_set_int_member(request->answer, "height", height);
  json_object_set_int_member(request->answer, "step", self->level_step);
  return TRUE;
}

static gboolean show_picture(Setup *self, const Request *request, GError **error) {
  g_autoptr(GstSample) picture = get_picture(self, request, error);
  return picture && show_frame(self, request, picture, error);
}

/* A part is cut out in grey unless some element looks at its colour. */
static void ask_for_colour(GstClDocument *job) {
  static const gchar group[] = "setup colour";
  const GstClGroup *last = job->groups->pdata[job->groups->len - 1];
  gst_cl_document_add(job, group, NULL, gst_cl_group_is(last, "clreport") ? last->name : NULL,
                      NULL);
  gst_cl_document_set(job, group, "element", "clminmax", NULL);
  gst_cl_document_set(job, group, "color", "#000000", NULL);
}

/* A job that does not run is the answer's "problem", since the picture is shown all the same. */
static gboolean try_picture(Setup *self, const Request *request, GError **error) {
  g_autoptr(GstSample) picture = get_picture(self, request, error), view = NULL;
  if (!picture)
    return FALSE;
  g_autoptr(GstClDocument) job = gst_cl_document_copy(workspace_step(self->workspace)->document);
  if (is_set(request, "colour"))
    ask_for_colour(job);
  g_autoptr(GError) problem = NULL;
  JsonArray *parts = tester_try(&self->tester, job, picture, *argument(request, "example") != '\0',
                                argument(request, "group"), &view, &problem);
  json_object_set_array_member(request->answer, "parts", parts ? parts : json_array_new());
  json_object_set_string_member(request->answer, "problem", problem ? problem->message : NULL);
  json_object_set_int_member(request->answer, "version", self->workspace->version);
  return show_frame(self, request, view, error);
}

/* Like trying, a job that does not run has no parts. */
static gboolean measure_example(Setup *self, const Request *request, GError **error) {
  g_autoptr(GstSample) picture = get_picture(self, request, error);
  if (!picture)
    return FALSE;
  JsonArray *parts = tester_measure(&self->tester, workspace_step(self->workspace)->document,
                                    picture, argument(request, "group"), NULL);
  json_object_set_array_member(request->answer, "parts", parts ? parts : json_array_new());
  return TRUE;
}

/* One byte a pixel, which is 1 where the group inspects. */
static gboolean get_mask(Setup *self, const Request *request, GError **error) {
  const GstClDocument *job = workspace_step(self->workspace)->document;
  const gchar *name = gst_cl_document_get(job, argument(request, "group"), "mask");
  g_autofree gchar *path = edits_resolve_file(job, name ? name : "", error);
  g_autoptr(GstClPicture) picture =
      path ? gst_cl_picture_load(&(GstClPictureRequest){"Mask", path}, error) : NULL;
  if (!picture)
    return FALSE;
  g_autofree guint8 *mask = gst_cl_picture_mask(picture);
  g_autofree gchar *text = g_base64_encode(mask, (gsize)picture->width * picture->height);
  json_object_set_string_member(request->answer, "mask", text);
  return TRUE;
}

/* Examples and files */

static gboolean next_picture(Setup *self, const Request *request, GError **error) {
  if (self->camera)
    camera_advance(self->camera);
  return TRUE;
}

static gboolean add_example(Setup *self, const Request *request, GstSample *frame, GError **error) {
  g_autoptr(GstSample) picture =
      tester_cut_out(&self->tester, workspace_step(self->workspace)->document, frame, error);
  if (!picture)
    return FALSE;
  const GPtrArray *examples = workspace_step(self->workspace)->examples;
  g_autoptr(GstSample) first =
      examples->len ? workspace_load_example(self->workspace, examples->pdata[0], NULL) : NULL;
  gint width = 0, height = 0, usual_width = 0, usual_height = 0;
  read_size(picture, &width, &height);
  read_size(first ? first : picture, &usual_width, &usual_height);
  if (!gst_cl_sizes_fit(width, height, usual_width, usual_height))
    return cli_fail(error, "The picture has %dx%d pixels, but the other examples have %dx%d.",
                    width, height, usual_width, usual_height);
  const GstStructure *info = gst_sample_get_info(frame);
  const gchar *file = info ? gst_structure_get_string(info, "file") : NULL;
  return workspace_add_example(self->workspace, picture, file ? file : "camera",
                               is_set(request, "bad"), error);
}

static gboolean capture(Setup *self, const Request *request, GError **error) {
  g_autoptr(GstSample) picture = camera_get_frame(self->camera, error);
  return picture && add_example(self, request, picture, error) &&
         next_picture(self, request, error);
}

/* Returns its whole path, and answers with the "file" as a job names it. */
static gchar *make_file(Setup *self, const Request *request, const gchar *name) {
  g_autofree gchar *file = workspace_new_path(self->workspace, name);
  json_object_set_string_member(request->answer, "file", file);
  return g_build_filename(self->workspace->folder, file, NULL);
}

static gchar *store_body(Setup *self, const Request *request, GError **error) {
  g_autoptr(GRegex) unusual = g_regex_new("^[.-]|[^\\w.-]", 0, 0, NULL);
  g_autofree gchar *name =
      g_regex_replace_literal(unusual, argument(request, "name"), -1, 0, "_", 0, NULL);
  if (!*name || g_ascii_strcasecmp(name, GST_CL_JOB_FILE) == 0 || !strchr(name, '.')) {
    cli_fail(error, "A file needs a name with an ending, such as mask.png.");
    return NULL;
  }
  g_autofree gchar *path = make_file(self, request, name);
  return gst_cl_write_file("The upload", path, g_bytes_get_data(request->body, NULL),
                           g_bytes_get_size(request->body), error)
             ? g_steal_pointer(&path)
             : NULL;
}

static gboolean upload_file(Setup *self, const Request *request, GError **error) {
  g_autofree gchar *path = store_body(self, request, error);
  return path != NULL;
}

static gboolean upload_example(Setup *self, const Request *request, GError **error) {
  g_autofree gchar *path = store_body(self, request, error);
  if (!path)
    return FALSE;
  g_autoptr(GstSample) picture = gst_cl_example_load(path, 0, error);
  const gboolean is_added = picture && add_example(self, request, picture, error);
  g_unlink(path);
  return is_added;
}

static gboolean remove_example(Setup *self, const Request *request, GError **error) {
  return workspace_remove_example(self->workspace, argument(request, "example"), error);
}

static gint number(const Request *request, const gchar *name) {
  gint64 value = -1;
  g_ascii_string_to_signed(argument(request, name), 10, 0, G_MAXUINT16, &value, NULL);
  return (gint)value;
}

/* Saves a rectangle of what reaches the group, as a locator's model. */
static gboolean cut_pattern(Setup *self, const Request *request, GError **error) {
  g_autoptr(GstSample) picture = get_picture(self, request, error), view = NULL;
  if (!picture)
    return FALSE;
  g_autoptr(JsonArray) parts =
      tester_try(&self->tester, workspace_step(self->workspace)->document, picture,
                 *argument(request, "example") != '\0', argument(request, "group"), &view, NULL);
  g_autofree GstClGrey *whole = gst_cl_grey_of(view);
  const gint x = number(request, "x"), y = number(request, "y");
  const gint width = number(request, "width"), height = number(request, "height");
  if (!whole || x < 0 || y < 0 || width < 1 || height < 1 || x + width > whole->width ||
      y + height > whole->height)
    return cli_fail(error, "The pattern must lie in the picture.");
  g_autofree GstClGrey *pattern = gst_cl_grey_new(width, height, whole->is_deep);
  for (gint i = 0; i < width * height; i++)
    pattern->levels[i] = gst_cl_grey_at(whole, x + i % width, y + i / width);
  g_autofree gchar *path = make_file(self, request, "pattern.tif");
  return gst_cl_grey_save(pattern, path, error);
}

/* The job */

static gboolean edit(Setup *self, const Request *request, GError **error) {
  const gsize size = g_bytes_get_size(request->body);
  g_autofree gchar *text = g_strndup(size ? g_bytes_get_data(request->body, NULL) : "", size);
  g_autoptr(JsonNode) edits = json_from_string(text, NULL);
  g_autoptr(Step) step = workspace_begin(self->workspace);
  if (!edits_apply(step->document, edits, error))
    return FALSE;
  workspace_commit(self->workspace, g_steal_pointer(&step), is_set(request, "amend"));
  return TRUE;
}

static gboolean undo(Setup *self, const Request *request, GError **error) {
  workspace_move(self->workspace, is_set(request, "redo") ? 1 : -1);
  return TRUE;
}

static gboolean teach(Setup *self, const Request *request, GError **error) {
  self->learning.locate = is_set(request, "locate");
  JsonArray *warnings = json_array_new();
  json_object_set_array_member(request->answer, "warnings", warnings);
  return learner_teach(self->workspace, &self->learning, warnings, error);
}

/* A running line may load what is saved, so the job must have inspected a picture. */
static gboolean save(Setup *self, const Request *request, GError **error) {
  const Step *step = workspace_step(self->workspace);
  const gboolean has_example = step->examples->len > 0;
  g_autoptr(GstSample) view = NULL;
  g_autoptr(GstSample) picture =
      has_example ? workspace_load_example(self->workspace, step->examples->pdata[0], error)
                  : camera_get_frame(self->camera, error);
  g_autoptr(JsonArray) parts =
      picture ? tester_try(&self->tester, step->document, picture, has_example, NULL, &view, error)
              : NULL;
  return parts && workspace_save(self->workspace, error);
}

static gboolean reload(Setup *self, const Request *request, GError **error) {
  tester_clear(&self->tester);
  return workspace_reload(self->workspace, error);
}

const Action *actions_find(const gchar *path) {
  static const Action actions[] = {
      {"/state", get_state},
      {"/catalogue", get_catalogue},
      {"/picture", show_picture},
      {"/try", try_picture},
      {"/measure", measure_example},
      {"/mask", get_mask},
      {"/next", next_picture, TRUE},
      {"/capture", capture, TRUE},
      {"/example", upload_example, TRUE},
      {"/remove", remove_example, TRUE},
      {"/file", upload_file, TRUE},
      {"/pattern", cut_pattern, TRUE},
      {"/edit", edit, TRUE},
      {"/undo", undo, TRUE},
      {"/teach", teach, TRUE},
      {"/save", save, TRUE},
      {"/reload", reload, TRUE},
  };
  for (guint i = 0; i < G_N_ELEMENTS(actions); i++)
    if (g_str_equal(path, actions[i].path))
      return &actions[i];
  return NULL;
}
