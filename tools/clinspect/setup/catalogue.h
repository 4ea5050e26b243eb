/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the page may put into a job: this project's inspecting elements, and their settings. It all
 * comes from the elements' own descriptions. */
#pragma once

#include <json-glib/json-glib.h>

#include "base/description.h"
#include "job/document.h"

/* Returns a new element of that type, or NULL if the page may not use it. `type` may be NULL. */
GstElement *catalogue_make(const gchar *type);

/* Returns its setting of that name, or NULL if the page may not change it. */
GParamSpec *catalogue_find_setting(GstElement *element, const gchar *key);

/* For each type, its title and its settings. */
JsonObject *catalogue_describe(void);

/* Calls `visit` for each setting that holds `content`, of any element. It may change or remove that
 * one. This stops when it returns FALSE. */
typedef gboolean (*SettingFunc)(GstClDocument *job, const gchar *group, const GstClSetting *setting,
                                gconstpointer data, GError **error);
gboolean catalogue_visit(GstClDocument *job, GstClContent content, SettingFunc visit,
                         gconstpointer data, GError **error);
