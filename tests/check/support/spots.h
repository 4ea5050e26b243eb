/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame with two bright spots and a dark one, and a detector for each kind. */
#pragma once

#include "support.h"

#define FIND_BRIGHT "clthreshold name=bright high=200 label=hot output=input"
#define FIND_DARK "clthreshold name=dark low=50 label=cold output=input"
enum { SPOTS_WIDTH = 64, SPOTS_HEIGHT = 48, N_SPOTS = 3 };

typedef struct {
  GstVideoRectangle box;
  gint value;
  const gchar *label;
} Spot;

/* In the order in which FIND_BRIGHT ! FIND_DARK lists them. */
extern const Spot spots[N_SPOTS];

Picture *spots_picture(void);

/* Pushes that picture, after `prepare`, if there is one, has seen its buffer. */
GstBuffer *process_spots(Rig *rig, void (*prepare)(GstBuffer *buffer));

/* The detection that should be spots[index]. */
const GstStructure *spot_detection(GstBuffer *buffer, guint index);
