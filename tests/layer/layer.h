/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A library that stands between a test and the OpenCL loader, when it is linked or preloaded. It
 * counts objects, fails calls, and makes the device pose as another. Thread-safe.
 *
 * It also takes two liberties that OpenCL allows a driver and few take: new memory is full of junk,
 * and a command seems not to start until its queue is flushed. */
#pragma once

#include <glib.h>

/* Contexts, queues, memory objects, programs, kernels and events that have not been released. */
guint layer_live_objects(void);

/* How many programs and kernels were built, and memory objects were allocated so far. Memory
 * objects that lie in the caller's own memory do not count. */
guint layer_builds(void);
guint layer_allocations(void);

/* How often a command has been asked for its state again. */
guint layer_repeated_polls(void);

/* Changes what devices say of themselves and what they accept. The first pose is CL_LAYER_POSE.
 * `words` are separated by spaces:
 *
 *   gpu               a GPU with memory of its own
 *   integrated        a GPU that shares the host's memory. It refuses to use a block of that whose
 *                     address or size is no multiple of 64, which Intel's driver would copy
 *   nvidia=N          NVIDIA's GPU of that compute capability, except that it knows no PTX
 *   other-make        not NVIDIA's, even if it is
 *   clover            Mesa's OpenCL 1.1
 *   round-to-zero     floats round towards zero
 *   twin              each device is listed again, as a GPU called "Twin"
 *   no-images         no image support
 *   no-grey-images    images, but not of one channel
 *   no-compiler       no kernel compiler
 *   no-long           the embedded profile, without 64-bit integers
 *   empty-platform    a platform without devices, called "rusticl", is listed first
 *   no-platform       no driver is installed
 *   unoptimised       PoCL optimises no kernels but the networks': for a few small frames
 *   group=N           the most items in a work-group
 *   local=N           bytes of local memory
 *   image=N           the longest side of an image
 *   allocation=N      bytes of the largest buffer */
void layer_pose(const gchar *words);

typedef enum {
  LAYER_OPENING,  /* finding devices and making a context */
  LAYER_BUILDING, /* programs */
  LAYER_WORKING,  /* all else but releases. Of a launch's arguments, and of an event's polls, the
                   * first stands for all */
} LayerStage;

typedef enum {
  LAYER_REFUSAL,     /* the call returns an error */
  LAYER_LATE_FAULT,  /* a command is accepted but does not run, and its event ends in error. Those
                      * behind it do not run either, but claim to have. On NVIDIA it also strikes
                      * commands without an event, and all later ones end in error */
  LAYER_DEVICE_LOSS, /* the call and all later ones return an error */
} LayerFault;

/* Plans a fault for a stage's call of that `index`, counted from now and from 0. */
void layer_plan_fault(LayerFault fault, LayerStage stage, guint index);

/* Ends the plan. Returns the name of the call that failed, or NULL if there were too few. */
const gchar *layer_heal(void);
