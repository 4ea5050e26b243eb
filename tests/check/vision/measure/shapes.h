/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shapes of known size, as a camera would see them. */
#pragma once

#include "picture.h"

typedef struct {
  gdouble ground, ink; /* grey levels */
  gdouble blur, noise; /* standard deviations, in pixels and in grey levels */
} Optics;

/* How far a point is outside the shape, or inside if negative. It is right near the outline. */
typedef gdouble (*Outline)(gdouble x, gdouble y, gconstpointer shape);

/* Each pixel is the mean over its area, and is then blurred. It has 16 bits if a level needs them.
 */
Picture *photograph(GRand *random, gint width, gint height, Outline outline, gconstpointer shape,
                    Optics optics);

/* Its length lies at `angle` degrees, anticlockwise on screen. */
typedef struct {
  gdouble x, y, length, breadth, angle;
} Bar;
gdouble bar_outline(gdouble x, gdouble y, gconstpointer bar);

/* With a round burr whose centre is on the rim; a negative radius makes that a bite. */
typedef struct {
  gdouble x, y, radius;
  gdouble burr, burr_angle;
} Disc;
gdouble disc_outline(gdouble x, gdouble y, gconstpointer disc);
