/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Caps do not say how many of 16 bits a camera uses, and a limit above its white never fails. So
 * the depth is the least of 10, 12, 14 and 16 bits that holds every level seen so far. */
#pragma once

#include "base/filter.h"

typedef struct {
  gint bits;      /* the property; 0 if it is to be found out */
  gint seen_bits; /* all levels so far, ORed */
} GstClDepth;

/* "bit-depth", for GstClDepth.bits. */
GParamSpec *gst_cl_depth_param(void);

/* For collect(). Makes the result blind unless the stream can reach `level`, which `setting` needs
 * in order to fail a frame. The frame is read only while that is in doubt. */
void gst_cl_depth_require(GstClDepth *self, GstClFilter *filter, GstClTask *task,
                          const gchar *setting, gint level);

/* The depth that one frame's own levels show. */
gint gst_cl_depth_of_frame(const GstClFilter *filter, GstBuffer *buffer);

/* "bit-depth" for an element that needs to know which level is white, and that level in a frame. */
GParamSpec *gst_cl_white_param(void);
gint gst_cl_white_of_frame(const GstClFilter *filter, GstBuffer *buffer, gint bit_depth);
