/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lets a detector's kernel find the regions too, which saves a launch. Each work-group lists the
 * words that it has flagged, and the last to end runs all passes.
 *
 * That needs one group to see what the others wrote in the same launch. OpenCL 1.2 has no way to
 * ask for it, but NVIDIA's assembly has, so the host uses this only there. */
#include "regions/passes.h"

#if defined(__NV_CL_C_VERSION) || defined(__NVPTX__)
#define DEVICE_FENCE() asm volatile("membar.gl;" : : : "memory")
#else
/* For tests, in which a CPU poses as such a device. */
#define DEVICE_FENCE() mem_fence(CLK_GLOBAL_MEM_FENCE)
#endif

/* The last group to call it then sees all that the others wrote before. `ended` starts at 0. */
INLINE bool is_last_group(global uint *ended, local uint *answer) {
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) == 0) {
    DEVICE_FENCE();
    *answer = atomic_inc(ended) + 1 == get_num_groups(0) * get_num_groups(1);
    DEVICE_FENCE();
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  return *answer;
}

/* A group is a row of patches, and has whole words. Two counters follow the plane, and are 0
 * between launches. */
INLINE void find_regions(global uint *plane, GstClPlaneShape size, global uint *records,
                         global uint *shortlist, global const VECTOR(PIXEL) * map,
                         GstClRanking ranking, local Tallies *tallies) {
  global uint *listed = plane + size.words * size.rows, *ended = listed + 1;
  const int across = get_local_size(0) * SPAN / 32;
  barrier(CLK_GLOBAL_MEM_FENCE);
  for (int i = get_local_id(0); i < across * ROWS; i += get_local_size(0)) {
    const int x = get_group_id(0) * across + i % across, y = get_group_id(1) * ROWS + i / across;
    if (x < size.words && y < size.rows && plane[y * size.words + x])
      word_list(records, size)[atomic_inc(listed)] = y * size.words + x;
  }
  if (!is_last_group(ended, &tallies->count))
    return;

  run_passes(plane, size, records, shortlist, plane, map, 0, ranking, *listed, tallies);
  if (get_local_id(0) == 0)
    *listed = *ended = 0;
}
