/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "regions/select.h"

/* A single work-group. */
kernel void select_best(global const uint *records, GstClRanking ranking, global uint *shortlist) {
  local Tallies tallies;
  select_records(records, ranking, shortlist, &tallies);
}
