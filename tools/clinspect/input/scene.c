/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The built-in scene: brushed steel strip that runs under a camera, with pits and scratches. */
#include <math.h>

#include "input/input.h"

enum {
  WIDTH = 960,
  HEIGHT = 540,
  RATE = 30,
  FRAMES = 300,
  SPEED = 14, /* pixels a frame */
  EDGE = 50,  /* rows of belt above and below the strip */
  LENGTH = WIDTH + SPEED * FRAMES,
};

/* An ellipse on the strip, with soft edges. */
typedef struct {
  gint x, y;
  gdouble length, width, degrees, contrast;
} Defect;

static const Defect defects[] = {
    {1230, 190, 7, 6, 0, -75},  {1450, 350, 62, 2, 24, 70},   {1690, 150, 13, 7, -40, -55},
    {1800, 400, 4, 4, 0, -90},  {3000, 270, 48, 2, 100, -70}, {3190, 130, 5, 5, 0, 75},
    {3420, 380, 9, 6, 60, -70},
};

typedef struct {
  Input input;
  GstCaps *caps;
  gint64 began;
  gfloat strip[HEIGHT][LENGTH], light[HEIGHT][WIDTH], sensor_noise[2 * HEIGHT][WIDTH];
} Scene;

/* Of unit deviation. */
static gdouble noise(GRand *random) {
  return g_rand_double_range(random, -sqrt(3), sqrt(3));
}

/* Adds noise that fades over so many pixels along and across the strip. */
static void add_grain(Scene *scene, GRand *random, gdouble depth, gdouble along, gdouble across) {
  const gdouble keep_x = 1 - 1 / along;
  const gdouble keep_y = 1 - 1 / across;
  const gdouble fresh_x = sqrt(1 - keep_x * keep_x);
  const gdouble fresh_y = sqrt(1 - keep_y * keep_y);
  g_autofree gdouble *columns = g_new0(gdouble, LENGTH);
  for (gint y = 0; y < HEIGHT; y++) {
    gdouble row = noise(random);
    for (gint x = 0; x < LENGTH; x++) {
      row = keep_x * row + fresh_x * noise(random);
      columns[x] = keep_y * columns[x] + fresh_y * row;
      scene->strip[y][x] += depth * columns[x];
    }
  }
}

static void add_defect(Scene *scene, const Defect *defect) {
  const gint reach = (gint)defect->length + 8;
  const gdouble sine = sin(defect->degrees * G_PI / 180);
  const gdouble cosine = cos(defect->degrees * G_PI / 180);
  const gdouble bend = defect->width < 3 ? 1.5 : 0;
  for (gint dy = -reach; dy < reach; dy++)
    for (gint dx = -reach; dx < reach; dx++) {
      const gdouble along = (dx * cosine + dy * sine) / defect->length;
      const gdouble across = (dy * cosine - dx * sine) / defect->width + bend * along * along;
      scene->strip[defect->y + dy][defect->x + dx] +=
          defect->contrast * exp(-pow(along * along + across * across, 2));
    }
}

static void set_stage(Scene *scene) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  add_grain(scene, random, 3.5, 60, 1);
  add_grain(scene, random, 1.5, 100, 5);
  for (guint i = 0; i < G_N_ELEMENTS(defects); i++)
    add_defect(scene, &defects[i]);
  for (gint y = 0; y < HEIGHT; y++) {
    const gboolean belt = y < EDGE || y >= HEIGHT - EDGE;
    for (gint x = 0; x < LENGTH; x++)
      scene->strip[y][x] = belt ? (gfloat)(x % 40 < 20 ? 34 : 43) : scene->strip[y][x] + 168;
    for (gint x = 0; x < WIDTH; x++) {
      scene->light[y][x] =
          1.06 - 0.75 * pow((gdouble)x / WIDTH - 0.45, 2) - 0.5 * pow((gdouble)y / HEIGHT - 0.4, 2);
      scene->sensor_noise[y][x] = 1.5 * noise(random);
      scene->sensor_noise[HEIGHT + y][x] = 1.5 * noise(random);
    }
  }
}

static GstBuffer *photograph(const Scene *scene, guint64 index) {
  guint8 *pixels = g_malloc((gsize)WIDTH * HEIGHT);
  for (gint y = 0; y < HEIGHT; y++)
    for (gint x = 0; x < WIDTH; x++) {
      const gfloat level = scene->strip[y][index * SPEED + x] * scene->light[y][x] +
                           scene->sensor_noise[index * 37 % HEIGHT + y][x];
      pixels[y * WIDTH + x] = CLAMP(level, 0, 255);
    }
  GstBuffer *buffer = gst_buffer_new_wrapped(pixels, (gsize)WIDTH * HEIGHT);
  GST_BUFFER_PTS(buffer) = index * GST_SECOND / RATE;
  GST_BUFFER_DURATION(buffer) = GST_SECOND / RATE;
  return buffer;
}

static InputEvent next(Input *input, GstSample **frame, GError **error) {
  Scene *scene = (Scene *)input;
  if (input->done == FRAMES || input->stopping)
    return INPUT_ENDED;
  g_autoptr(GstBuffer) buffer = photograph(scene, input->done);
  if (input->done++ <= 1)
    scene->began = g_get_monotonic_time();
  const gint64 early = scene->began + (gint64)(buffer->pts / GST_USECOND) - g_get_monotonic_time();
  if (input->paced && early > 0)
    g_usleep(early);
  *frame = gst_sample_new(buffer, scene->caps, NULL, NULL);
  return INPUT_FRAME;
}

static void free_scene(Input *input) {
  gst_caps_unref(((Scene *)input)->caps);
  g_free(input);
}

Input *input_open_scene(void) {
  Scene *scene = g_new0(Scene, 1);
  scene->input = (Input){next, free_scene, .is_file = TRUE, .total = FRAMES};
  scene->caps = gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING, "GRAY8", "width",
                                    G_TYPE_INT, WIDTH, "height", G_TYPE_INT, HEIGHT, "framerate",
                                    GST_TYPE_FRACTION, RATE, 1, NULL);
  set_stage(scene);
  return &scene->input;
}
