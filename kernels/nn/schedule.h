/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A whole network in one launch, on NVIDIA; part of operations.cl. There, a launch takes the driver
 * longer than most operations take the device.
 *
 * The tasks of all operations are numbered in order. A group takes the next number, waits until the
 * earlier operations' tasks are done, does its own, and takes another. So it only ever waits for
 * groups that are running, and any number of groups gives the same result, however few of them the
 * device holds at once. `progress` counts the numbers taken in its low word, and the tasks done in
 * its high word. It is 0 between launches. */

#define WHOLE_GROUP __attribute__((reqd_work_group_size(GST_CL_NN_GROUP, 1, 1)))

/* Returns the new count of tasks done, and the number. It publishes the group's writes. */
INLINE uint2 take_number(global ulong *progress, uint done) {
  ulong before;
  asm volatile("atom.acq_rel.gpu.global.add.u64 %0, [%1], %2;"
               : "=l"(before)
               : "l"((ulong)progress), "l"((ulong)done << 32 | 1)
               : "memory");
  return (uint2)((uint)(before >> 32) + done, (uint)before);
}

INLINE uint tasks_done(global ulong *progress) {
  ulong now;
  asm volatile("ld.acquire.gpu.global.u64 %0, [%1];" : "=l"(now) : "l"((ulong)progress) : "memory");
  return now >> 32;
}

INLINE void run_task(constant GstClOperation *op, Task task, local floats *shared) {
  if (op->type == GST_CL_OP_PRODUCT)
    multiply(*op, task, false, shared);
  else if (op->type == GST_CL_OP_ATTEND)
    attend(*op, task, (local uint4 *)shared);
  else if (op->type == GST_CL_OP_POOL)
    max_pool(*op, task);
  else if (op->type == GST_CL_OP_JOIN)
    join(*op, task, (local Description *)shared);
  else
    average(*op, task, (local Description *)shared);
}

/* `tasks` counts those of all operations, for one picture. */
kernel WHOLE_GROUP void network(constant GstClOperation *op, BUFFERS, int tasks,
                                global ulong *progress) {
  local floats shared[PANELS * PANEL / 2];
  const bool leads = get_local_id(0) == 0;
  for (uint finished = 0;; finished = 1) {
    uint2 taken = 0;
    if (leads) {
      taken = take_number(progress, finished);
      *(local uint *)shared = taken.y;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint number = *(local uint *)shared;
    if (number >= tasks * pictures.count) {
      if (leads && number == tasks * pictures.count + get_num_groups(0) - 1)
        *progress = 0;
      return;
    }

    while (number >= (op->tasks_before + op->tasks) * pictures.count)
      op++;
    const uint earlier = op->tasks_before * pictures.count, own = number - earlier;
    const Task task = TASK(own % op->tasks, own / op->tasks);
    while (leads && taken.x < earlier)
      taken.x = tasks_done(progress);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    run_task(op, task, shared);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  }
}
