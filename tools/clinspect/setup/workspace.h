/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A job while it is being set up: its settings and examples, and the steps that led to them.
 * Nothing but a hidden draft is written until it is saved. For one thread. */
#pragma once

#include <json-glib/json-glib.h>

#include "job/draft.h"

#define WORKSPACE_MAX_EXAMPLES 500

typedef struct {
  GstClDocument *document;
  GPtrArray *examples; /* their names */
  JsonObject *taught;  /* what the last teaching says of each example, or NULL. It never changes */
} Step;

typedef struct {
  GstClDocument *base; /* the job on disk, or NULL */
  GstClDraft *draft;
  gchar *folder; /* absolute, without links */
  GPtrArray *steps;
  guint present; /* the steps after it were undone */
  guint version; /* differs after every change */
  guint saved;   /* the number of the revision that was last saved here, or 0 */
  gboolean is_first_step_kept;

  /* private */
  gchar *source;
  guint subfolders;
  gboolean made_folder;
} Workspace;

/* `source` is for a job that names none. It may be NULL. */
Workspace *workspace_open(const gchar *job, const gchar *source, GError **error);
void workspace_free(Workspace *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workspace, workspace_free)

static inline const Step *workspace_step(const Workspace *self) {
  return self->steps->pdata[self->present];
}

gboolean workspace_has_changes(const Workspace *self);

/* A change is made to a copy of the present step, which `commit` then takes. With `amend` it is
 * undone together with the change before. */
Step *workspace_begin(const Workspace *self);
void workspace_commit(Workspace *self, Step *step, gboolean amend);
void step_free(Step *step);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Step, step_free)

/* -1 undoes a step, and 1 does it again. */
void workspace_move(Workspace *self, gint by);

/* A path for a new file in the draft, from the job's folder. No path is given twice, so that
 * undoing finds the earlier files as they were. */
gchar *workspace_new_path(Workspace *self, const gchar *file);

gboolean workspace_add_example(Workspace *self, GstSample *picture, const gchar *name,
                               gboolean is_bad, GError **error);
gboolean workspace_remove_example(Workspace *self, const gchar *example, GError **error);
GstSample *workspace_load_example(const Workspace *self, const gchar *example, GError **error);

gboolean workspace_save(Workspace *self, GError **error);

/* Gives up all changes, and begins from the job as it is on disk. */
gboolean workspace_reload(Workspace *self, GError **error);
