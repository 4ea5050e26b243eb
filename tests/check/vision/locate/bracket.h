/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Parts that are formulas, so that a picture of one at any pose is exact. */
#pragma once

#include "support.h"

/* The grey level, of 255, at x, y from the middle of a part that is 100 wide and 70 high. `edge` is
 * how wide its edges are, in the same units. */
typedef gdouble (*Shape)(gdouble x, gdouble y, gdouble edge);

enum { BELT = 60 };

/* 1 well inside, where the distance is negative, and 0 well outside. */
gdouble blurred(gdouble distance, gdouble edge);

/* A plate with a slot, holes and a grain, which is like itself at no other angle. */
gdouble bracket(gdouble x, gdouble y, gdouble edge);
gdouble washer(gdouble x, gdouble y, gdouble edge);
gdouble keyed_washer(gdouble x, gdouble y, gdouble edge);
gdouble bar(gdouble x, gdouble y, gdouble edge);
gdouble dotted_bar(gdouble x, gdouble y, gdouble edge);
/* A thin bent wire. */
gdouble hook(gdouble x, gdouble y, gdouble edge);

typedef struct {
  gdouble cx, cy, angle, scale;
} Pose;

/* Where the part's x, y lies in the frame, and back. */
void to_frame(Pose pose, gdouble *x, gdouble *y);
void to_part(Pose pose, gdouble *x, gdouble *y);

Picture *belt_new(gint width, gint height, gint bits);

/* Paints what of the part differs from the belt. */
void lay(Picture *picture, Shape shape, Pose pose);

/* Multiplies by a gain that grows by `slope` from left to right, and adds noise. */
void expose(Picture *picture, GRand *random, gdouble gain, gdouble slope, gdouble sigma);

/* The part upright in a picture of 100 x 70 times `size`. */
Picture *model_new(Shape shape, gdouble size, gint bits);

/* Saves that, and returns the path. */
const gchar *model_file(Shape shape, gdouble size, gint bits);

/* From 0 to 180. */
gdouble degrees_apart(gdouble a, gdouble b);

/* Of a detection or of a fixture's result. */
Pose pose_of(const GstStructure *fields);
void assert_pose(const GstStructure *fields, Pose expected, gdouble pixels, gdouble degrees);

/* Every pixel must be the frame's, interpolated by plain loops. */
void assert_cut_from(const Picture *part, const Picture *frame, Pose pose);
