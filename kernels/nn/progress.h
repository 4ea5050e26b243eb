/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the tasks of one launch wait for each other, on NVIDIA. schedule.h explains it. */

typedef struct {
  global GstClProgress *progress; /* NULL in a launch of one operation */
  uint earlier;                   /* the tasks that must be done */
  local uint *next;               /* for the number of the group's next task */
} Ticket;

/* A task calls this once, before it touches what other tasks read or write. */
INLINE void await_ticket(Ticket ticket) {
  if (!ticket.progress)
    return;
  for (uint done = 0; get_local_id(0) == 0 && done < ticket.earlier;)
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];"
                 : "=r"(done)
                 : "l"((ulong)&ticket.progress->done)
                 : "memory");
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

/* A task calls this once after await_ticket(), best when it has to wait for its inputs anyway. */
INLINE void take_next(Ticket ticket) {
  if (ticket.progress && get_local_id(0) == GST_CL_NN_GROUP - 1)
    *ticket.next = atomic_inc(&ticket.progress->taken);
}

/* After a barrier, it publishes the whole group's writes. */
INLINE void announce_task(global GstClProgress *progress) {
  asm volatile("red.release.gpu.global.add.u32 [%0], 1;"
               :
               : "l"((ulong)&progress->done)
               : "memory");
}

INLINE void leave(global GstClProgress *progress) {
  uint before;
  asm volatile("atom.acq_rel.gpu.global.add.u32 %0, [%1], 1;"
               : "=r"(before)
               : "l"((ulong)&progress->left)
               : "memory");
  if (before == get_num_groups(0) - 1)
    *progress = (GstClProgress){0, 0, 0};
}
