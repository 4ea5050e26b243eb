/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the page can ask for. One thread does these, one after another. */
#pragma once

#include "setup/camera.h"
#include "setup/learner.h"
#include "setup/tester.h"

typedef struct {
  Workspace *workspace;
  Camera *camera; /* or NULL */
  LearnerOptions learning;
  Tester tester;
  gint level_step; /* the frame's levels for one of the picture that is shown */
} Setup;

typedef struct {
  GHashTable *query;
  GBytes *body;
  JsonObject *answer;
} Request;

typedef struct {
  const gchar *path;
  gboolean (*run)(Setup *setup, const Request *request, GError **error);
  /* It is a POST, from a page that has seen the workspace's present version. */
  gboolean changes;
} Action;

/* NULL if there is none. */
const Action *actions_find(const gchar *path);

/* Puts into an answer all that the page shows of the workspace. */
void actions_describe(const Setup *setup, JsonObject *answer);
