/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Everything that a report says about the selected parts. Its size does not grow with them. */
#pragma once

#include "report/measurements.h"

#define MAX_GROUPS 10000

/* The parts of one hour, lot, job or kind of reason. */
typedef struct {
  gchar *name;
  gchar *example;   /* of a reason: the first of its kind */
  GDateTime *start; /* the minute of its earliest part, or the start of its hour */
  guint64 parts, pass, fail, unknown;
} Group;

typedef struct {
  GPtrArray *list;
  GHashTable *by_name;
} Groups;

typedef struct {
  Group all;
  GDateTime *end; /* the minute of the latest part */
  /* Hours are in the order of time, reasons have the commonest first, and the others are in the
   * order in which they came. Beyond MAX_GROUPS, all but hours share a last group. */
  Groups hours, lots, jobs, reasons;
  Measurements *measurements;
  guint64 damaged; /* lines that were no part's record */
} Figures;

Figures *figures_gather(Reader *reader, GError **error);
void figures_free(Figures *figures);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Figures, figures_free)

/* The passes' share of all parts, unknown ones too, in per cent. */
gdouble group_get_yield(const Group *group);
