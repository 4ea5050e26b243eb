/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Most frames are drawn nearly at random, so that they are typical. The rest are drawn as k-means++
 * does, where few of the chosen ones are near, so that a rare variant gets several. */
#include "job/sampling.h"

#include <math.h>

#define NEIGHBOURS 3
#define TYPICAL_SHARE 0.65
/* So that frames which are all the same can be drawn too. */
#define LEAST_DISTANCE 1e-12F

typedef struct {
  guint frame;
  gfloat nearest[NEIGHBOURS]; /* distances to chosen frames, rising */
} Candidate;

static gfloat distance_between(const GstClSignature *a, const GstClSignature *b) {
  gfloat sum = 0;
  for (gsize i = 0; i < G_N_ELEMENTS(a->values); i++)
    sum += (a->values[i] - b->values[i]) * (a->values[i] - b->values[i]);
  return fmaxf(sqrtf(sum), LEAST_DISTANCE);
}

static guint draw(const Candidate *candidates, guint count, gboolean typical, GRand *random) {
  gdouble sum = 0;
  guint drawn = 0;
  for (guint i = 0; i < count; i++) {
    const gfloat *nearest = candidates[i].nearest;
    const gdouble odds =
        typical ? sqrtf(nearest[0]) : (gdouble)nearest[0] * nearest[NEIGHBOURS - 1];
    sum += odds;
    drawn = g_rand_double(random) * sum < odds ? i : drawn;
  }
  return drawn;
}

static void note_neighbour(Candidate *candidate, gfloat distance) {
  for (gint k = 0; k < NEIGHBOURS; k++) {
    const gfloat farther = fmaxf(candidate->nearest[k], distance);
    candidate->nearest[k] = fminf(candidate->nearest[k], distance);
    distance = farther;
  }
}

void gst_cl_sample_variants(const GstClSignature *signatures, GArray *frames, guint most) {
  guint count = frames->len;
  if (count <= most)
    return;
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autofree Candidate *candidates = g_new(Candidate, count);
  for (guint i = 0; i < count; i++)
    candidates[i] =
        (Candidate){g_array_index(frames, guint, i), {G_MAXFLOAT, G_MAXFLOAT, G_MAXFLOAT}};

  for (g_array_set_size(frames, 0); frames->len < most;) {
    const guint drawn = draw(candidates, count, frames->len < TYPICAL_SHARE * most, random);
    const guint frame = candidates[drawn].frame;
    g_array_append_val(frames, frame);
    candidates[drawn] = candidates[--count];
    for (guint i = 0; i < count; i++)
      note_neighbour(&candidates[i],
                     distance_between(&signatures[candidates[i].frame], &signatures[frame]));
  }
}
