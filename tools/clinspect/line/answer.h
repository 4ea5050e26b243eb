/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes one part of all that the views have of a trigger. */
#pragma once

#include "line/triggers.h"
#include "store/output.h"

/* Records the part with the worst of the views' verdicts, and shows each view's frame. */
void answer_trigger(const Trigger *trigger, Output *output, Plant *plant);
