/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "internal.h"

G_LOCK_DEFINE_STATIC(plan);

static struct {
  gboolean active;
  LayerFault fault;
  LayerStage stage;
  guint calls_to_go;
  const gchar *failed;
} plan;

void layer_plan_fault(LayerFault fault, LayerStage stage, guint index) {
  G_LOCK(plan);
  plan = (__typeof__(plan)){TRUE, fault, stage, index};
  G_UNLOCK(plan);
}

const gchar *layer_heal(void) {
  G_LOCK(plan);
  const gchar *failed = plan.failed;
  plan = (__typeof__(plan)){FALSE};
  G_UNLOCK(plan);
  return failed;
}

static gboolean strikes(gboolean late, LayerStage stage, const gchar *call) {
  G_LOCK(plan);
  gboolean now = plan.active && late == (plan.fault == LAYER_LATE_FAULT);
  if (now && plan.failed)
    now = plan.fault == LAYER_DEVICE_LOSS || (late && failures_persist());
  else if (now && (now = stage == plan.stage && plan.calls_to_go-- == 0))
    plan.failed = call;
  G_UNLOCK(plan);
  return now;
}

gboolean is_refused(LayerStage stage, const gchar *call) {
  return strikes(FALSE, stage, call);
}

gboolean has_lasting_fault(void) {
  G_LOCK(plan);
  const gboolean failed = plan.failed && plan.fault == LAYER_LATE_FAULT;
  G_UNLOCK(plan);
  return failed && failures_persist();
}

gboolean fails_late(const gchar *call) {
  return strikes(TRUE, LAYER_WORKING, call);
}
