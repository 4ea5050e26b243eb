/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The lines that have yet to reach a broker, in order: a store's, or a report's. */
#pragma once

#include <glib.h>

typedef struct Outbox Outbox;

struct Outbox {
  /* Points `lines` at the next lines, without their ends, and returns how many there are. They stay
   * in memory, and are returned again, until `advance` has passed them. */
  guint (*peek)(Outbox *outbox, const gchar *const **lines);
  void (*advance)(Outbox *outbox, guint count);
  /* Notes on disk how far it has got, if that has changed, and returns whether it had. */
  gboolean (*save)(Outbox *outbox);
  void (*free)(Outbox *outbox);
  gboolean is_damaged; /* there are further lines, which `peek` cannot read */
};

/* The store beside `report`, if the run `is_own` or an earlier one has sent from there. Otherwise
 * the file itself. */
Outbox *outbox_open(const gchar *report, gboolean is_own, GError **error);
