/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A whole network in one launch, on NVIDIA; part of operations.cl. There, a launch takes the driver
 * longer than most operations take the device.
 *
 * The tasks of all operations are numbered in order. A group takes the next number, begins to fetch
 * its weights, waits until the earlier operations' tasks are done, and does its own. So it only
 * ever waits for groups that are running, and any number of groups gives the same result, however
 * few of them the device holds at once. The last group to leave sets the counts back to 0. */

INLINE void run_task(constant GstClOperation *op, Task task, global const half *bank,
                     local uchar *shared) {
  const bool searching = op->type == GST_CL_OP_SEARCH;
  if (searching || op->type == GST_CL_OP_PRODUCT) {
    task.memory = searching ? task.features : task.memory;
    task.weights = searching ? bank : task.weights;
    multiply(*op, task, searching, shared);
  } else if (op->type == GST_CL_OP_ATTEND) {
    attend(*op, task, shared);
  } else {
    await_ticket(task.ticket);
    take_next(task.ticket);
    if (op->type == GST_CL_OP_POOL)
      max_pool(*op, task);
    else if (op->type == GST_CL_OP_JOIN)
      join(*op, task, (local Description *)shared);
    else
      average(*op, task, (local Description *)shared);
  }
}

/* `tasks` counts those of all operations, for one picture. */
kernel void network(constant GstClOperation *op, BUFFERS, global const half *bank, int tasks,
                    global GstClProgress *progress) {
  local uchar shared[LOCAL_BYTES] __attribute__((aligned(128)));
  local uint next;
  const bool announces = get_local_id(0) == GST_CL_NN_GROUP - 1;
  const uint all = tasks * pictures.count;
  if (announces)
    next = atomic_inc(&progress->taken);
  for (bool finished = false;; finished = true) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    const uint number = next;
    if (finished && announces)
      announce_task(progress);
    if (number >= all)
      break;

    while (number >= (op->tasks_before + op->tasks) * pictures.count)
      op++;
    const uint earlier = op->tasks_before * pictures.count, own = number - earlier;
    Task task = TASK(own % op->tasks, own / op->tasks);
    task.ticket = (Ticket){progress, earlier, &next};
    run_task(op, task, bank, shared);
  }
  if (announces)
    leave(progress);
}
