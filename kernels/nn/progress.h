/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the tasks of one launch wait for each other, on NVIDIA. schedule.h explains it. */

typedef struct {
  global GstClProgress *progress; /* NULL in a launch of one operation */
  uint earlier;                   /* the tasks that must be done */
  uint *next;                     /* for the number of the group's next task */
} Ticket;

/* The compiler would pool a warp's atomic_inc(), and wait for the result at once. */
INLINE uint take_number(global GstClProgress *progress) {
  uint number;
  asm volatile("atom.global.inc.u32 %0, [%1], 0x7fffffff;"
               : "=r"(number)
               : "l"((ulong)&progress->taken));
  return number;
}

/* The next number is taken now, so that it has arrived by the end of the task. */
INLINE void await_ticket(Ticket ticket) {
  if (!ticket.progress)
    return;
  for (uint done = 0; get_local_id(0) == 0 && done < ticket.earlier;)
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];"
                 : "=r"(done)
                 : "l"((ulong)&ticket.progress->done)
                 : "memory");
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) == 0)
    *ticket.next = take_number(ticket.progress);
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
