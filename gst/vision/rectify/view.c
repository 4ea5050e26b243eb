/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A ray is given by the point where it meets the plane z = 1 in front of a camera. */
#include "vision/rectify/view.h"

#include "files/wholefile.h"

#define WIDEST_RADIUS 12.0 /* 85 degrees */
#define RADIUS_STEP 0.002
#define BORDER_POINTS 32 /* on each side of the frame */
#define MOST_SHRINKING 2.0
#define LEAST_FACING 0.25 /* the cosine of the plane's tilt */

/* The lens */

static gdouble radial_factor(const GstClCamera *camera, gdouble square) {
  const gdouble *k = camera->lens;
  if (!camera->fisheye)
    return (1 + square * (k[0] + square * (k[1] + square * k[4]))) /
           (1 + square * (k[5] + square * (k[6] + square * k[7])));
  const gdouble radius = fmax(sqrt(square), 1e-9), angle = atan(radius), a = angle * angle;
  return angle * (1 + a * (k[0] + a * (k[1] + a * (k[2] + a * k[3])))) / radius;
}

static gdouble find_valid_radius(const GstClCamera *camera) {
  gdouble radius = 0, reached = 0;
  while (radius < WIDEST_RADIUS) {
    const gdouble next = radius + RADIUS_STEP,
                  distorted = next * radial_factor(camera, next * next);
    if (!(distorted > reached))
      break;
    radius = next, reached = distorted;
  }
  return radius;
}

static GstClVector limit(GstClVector ray, gdouble radius) {
  return gst_cl_square(ray) > radius * radius ? ray * radius / cabs(ray) : ray;
}

static GstClVector ray_to_frame(const GstClRectifiedView *view, GstClVector ray) {
  const gdouble *k = view->camera.lens, *m = view->camera.matrix;
  ray = limit(ray, view->valid_radius);
  const gdouble x = creal(ray), y = cimag(ray), square = gst_cl_square(ray);
  GstClVector bent = ray * radial_factor(&view->camera, square);
  if (!view->camera.fisheye)
    bent +=
        CMPLX(2 * k[2] * x * y + k[3] * (square + 2 * x * x) + square * (k[8] + square * k[9]),
              k[2] * (square + 2 * y * y) + 2 * k[3] * x * y + square * (k[10] + square * k[11]));
  return CMPLX(m[0] * creal(bent) + m[1] * cimag(bent) + m[2], m[4] * cimag(bent) + m[5]);
}

static GstClVector frame_to_ray(const GstClRectifiedView *view, GstClVector point) {
  const gdouble *m = view->camera.matrix;
  GstClVector ray = 0;
  for (gint i = 0; i < 200; i++) {
    const GstClVector miss = point - ray_to_frame(view, ray);
    if (gst_cl_square(miss) < 1e-10)
      break;
    ray = limit(ray + 0.5 * CMPLX(creal(miss) / m[0], cimag(miss) / m[4]), view->valid_radius);
  }
  return ray;
}

/* The ideal camera */

/* What would be behind the other camera ends up far outside its picture. */
static GstClVector rotate(const gdouble *m, gboolean back, GstClVector ray) {
  gdouble turned[3];
  for (gsize i = 0; i < 3; i++)
    turned[i] = back ? m[i] * creal(ray) + m[i + 3] * cimag(ray) + m[i + 6]
                     : m[3 * i] * creal(ray) + m[3 * i + 1] * cimag(ray) + m[3 * i + 2];
  return CMPLX(turned[0], turned[1]) / fmax(turned[2], 1e-3);
}

/* Turns the ideal camera to the plane, and returns that plane's distance. */
static gdouble face_plane(GstClCamera *camera) {
  const gdouble *r = camera->rvec, *t = camera->tvec;
  const gdouble angle = fmax(sqrt(r[0] * r[0] + r[1] * r[1] + r[2] * r[2]), 1e-12);
  const gdouble along = (1 - cos(angle)) * r[2] / (angle * angle), across = sin(angle) / angle;
  const gdouble sign = copysign(1, along * r[2] + cos(angle));
  const gdouble x = sign * (along * r[0] + across * r[1]),
                y = sign * (along * r[1] - across * r[0]);
  const gdouble z = sign * (along * r[2] + cos(angle));
  const gdouble rotation[3][3] = {{1 - x * x / (1 + z), -x * y / (1 + z), -x},
                                  {-x * y / (1 + z), 1 - y * y / (1 + z), -y},
                                  {x, y, z}};
  memcpy(camera->rotation, rotation, sizeof rotation);
  return x * t[0] + y * t[1] + z * t[2];
}

static GstClVector border_point(const GstClCamera *camera, gint index) {
  const gint side = index / (BORDER_POINTS + 1);
  const gdouble along = (gdouble)(index % (BORDER_POINTS + 1)) / BORDER_POINTS;
  return CMPLX((side < 2 ? along : side - 2) * (camera->width - 1),
               (side < 2 ? side : along) * (camera->height - 1));
}

/* Chooses the projection that just holds the frame's border. */
static void frame_plane(GstClRectifiedView *view) {
  GstClCamera *camera = &view->camera;
  const gdouble sides[2] = {MAX(camera->width - 1, 1), MAX(camera->height - 1, 1)};
  const GstClVector middle = CMPLX(sides[0] / 2, sides[1] / 2);
  const GstClVector centre = rotate(camera->rotation, FALSE, frame_to_ray(view, middle));
  gdouble low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY};
  for (gint i = 0; i < 4 * (BORDER_POINTS + 1); i++) {
    const GstClVector point = border_point(camera, i), ray = frame_to_ray(view, point);
    const GstClVector seen = rotate(camera->rotation, FALSE, ray);
    view->folds |= cabs(ray) > view->valid_radius - RADIUS_STEP;
    low[0] = fmin(low[0], creal(seen)), high[0] = fmax(high[0], creal(seen));
    low[1] = fmin(low[1], cimag(seen)), high[1] = fmax(high[1], cimag(seen));
  }

  const gdouble whole = fmin(sides[0] / (high[0] - low[0]), sides[1] / (high[1] - low[1]));
  const gdouble native = camera->matrix[0] * pow(camera->rotation[8], 1.5);
  const gdouble focal = fmax(whole, native / MOST_SHRINKING);
  gdouble offsets[2];
  for (gint i = 0; i < 2; i++) {
    const gdouble spare = fmax(high[i] - low[i] - sides[i] / focal, 0) / 2;
    const gdouble half_way = (low[i] + high[i]) / 2;
    offsets[i] = sides[i] / 2 - focal * CLAMP(i ? cimag(centre) : creal(centre), half_way - spare,
                                              half_way + spare);
  }
  view->cropped = focal > whole;
  memcpy(camera->projection, (gdouble[]){focal, 0, offsets[0], 0, focal, offsets[1], 0, 0, 1},
         sizeof camera->projection);
}

gboolean gst_cl_view_init(GstClRectifiedView *view, const GstClCamera *camera, gdouble zoom,
                          GError **error) {
  *view = (GstClRectifiedView){*camera, .valid_radius = find_valid_radius(camera)};
  const gdouble *m = camera->matrix;
  if (view->valid_radius < fmin(camera->width / m[0], camera->height / m[4]) / 4)
    return gst_cl_refuse_file(error, "has distortion coefficients that fold the picture over. "
                                     "Calibrate again, with a board that fills the view.");
  const gdouble distance = camera->has_plane ? face_plane(&view->camera) : 0;
  if (camera->has_plane && !(distance > 0 && view->camera.rotation[8] >= LEAST_FACING))
    return gst_cl_refuse_file(error,
                              "has a plane that is behind the camera, or tilted by more than "
                              "75 degrees. Let the camera face the parts.");
  if (camera->has_plane)
    frame_plane(view);

  gdouble *p = view->camera.projection;
  const gdouble middle[2] = {(camera->width - 1) / 2.0, (camera->height - 1) / 2.0};
  p[0] *= zoom, p[1] *= zoom, p[2] = middle[0] + zoom * (p[2] - middle[0]);
  p[4] *= zoom, p[5] = middle[1] + zoom * (p[5] - middle[1]);
  view->mm_per_pixel = distance / p[0];
  return TRUE;
}

GstClVector gst_cl_view_to_frame(const GstClRectifiedView *view, GstClVector point) {
  const gdouble *p = view->camera.projection;
  const gdouble y = (cimag(point) - p[5]) / p[4], x = (creal(point) - p[2] - p[1] * y) / p[0];
  return ray_to_frame(view, rotate(view->camera.rotation, TRUE, CMPLX(x, y)));
}
