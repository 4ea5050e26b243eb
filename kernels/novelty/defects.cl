/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Raises the distances of patches that are like the defects of bad examples. */
#include "nn/numbers.h"
#include "novelty/parameters.h"

/* A patch's distance is multiplied by a power of how much nearer it is to a defect than to any good
 * patch. That begins when it is nearly as near. */
#define REACH 1.07f
#define POWER 0.38f
#define MOST_RATIO 30.0f
/* A patch that is this many times nearer to a defect than to any good patch is that very defect,
 * however faint. */
#define SAME_RATIO 3.0f

/* An item keeps a patch's squared distance from the good patches, before the defects are searched.
 */
kernel void set_aside(global float *nearest, int count, global float *plain) {
  const int i = get_global_id(0);
  if (i >= count || get_global_id(1) > 0)
    return;
  plain[i] = nearest[i];
  nearest[i] = INFINITY;
}

/* An item turns a patch's squared distance from the defects into the one that it is rated by. At
 * a distance of `failing`, a frame surely fails. */
kernel void weigh(global float *nearest, int count, global const float *plain, float failing) {
  const int i = get_global_id(0);
  if (i >= count || get_global_id(1) > 0)
    return;
  const float good = sqrt(plain[i]), bad = fmax(sqrt(nearest[i]), FLT_MIN);
  const float distance = fmax(good * pow(clamp(REACH * good / bad, 1.0f, MOST_RATIO), POWER),
                              failing * (1 - SAME_RATIO * bad / fmax(good, FLT_MIN)));
  nearest[i] = distance * distance;
}

/* An item converts one vector of features, for the host. */
kernel void to_floats(global const NUMBER *features, int vectors, global floats *out) {
  const int i = get_global_id(0);
  if (i < vectors && get_global_id(1) == 0)
    out[i] = LOAD(features + i * SPAN);
}
