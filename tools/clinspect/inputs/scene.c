/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The built-in scene: brackets that lie any way round on a belt, some of them faulty. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>

#include "cli.h"
#include "inputs/input.h"

enum {
  WIDTH = 960,
  HEIGHT = 540,
  RATE = 30,
  FRAMES = 300,
  SPEED = 12,    /* pixels a frame */
  SPACING = 260, /* between parts */
  LENGTH = WIDTH + SPEED * FRAMES,
  BELT = 48, /* its grey level */
  MODEL_WIDTH = 180,
  MODEL_HEIGHT = 120,
  REACH = 100, /* from a part's middle to beyond its corners */
};

typedef enum { GOOD, SCRATCHED, WIDE_BORE, PITTED, CHIPPED } Fault;

static const struct {
  gint y, degrees;
  Fault fault;
} parts[] = {
    {170, 20, GOOD},  {350, -115, GOOD},   {200, 75, SCRATCHED}, {380, 160, GOOD},
    {150, -40, GOOD}, {300, 5, WIDE_BORE}, {390, 110, GOOD},     {190, -160, PITTED},
    {330, 50, GOOD},  {160, -75, GOOD},    {370, 135, CHIPPED},  {230, -10, GOOD},
};

/* It is pipelines/jobs/belt, with the model's path left open. */
#define DETECTOR                                                                                   \
  "clthreshold name=parts high=100 min-area=300 label=part expect=count=0.. "                      \
  "! cltrack name=count line=x=480 ! clfixture name=cut size=224x224 "                             \
  "! cllocate name=find model=%s max-detections=4 ! clfixture name=upright "                       \
  "! clabsdiff name=compare reference=%s threshold=30 edge-tolerance=1 min-area=12 "               \
  "merge-distance=4 label=flaw "                                                                   \
  "! clmeasure name=bore circle=100,60,22 mm-per-pixel=0.1 expect=diameter=4.35..4.45"

typedef struct {
  Input input;
  GstCaps *caps;
  FILE *model;
  gint64 began;
  gfloat belt[HEIGHT][LENGTH], sensor_noise[2 * HEIGHT][WIDTH];
} Scene;

/* The share of a pixel that lies inside an outline, so far from it. */
static gdouble inside(gdouble distance) {
  return CLAMP(0.5 + distance / 1.6, 0, 1);
}

/* The grey level at x, y from a part's middle, where the belt's is `ground`. */
static gdouble shade(gdouble x, gdouble y, Fault fault, gdouble ground) {
  const gdouble outline = 12 - hypot(MAX(0, fabs(x) - 66), MAX(0, fabs(y) - 36));
  const gdouble bore = hypot(x - 10.5, y - 0.5) - (fault == WIDE_BORE ? 22.7 : 22);
  const gdouble slot = hypot(x + 50, MAX(0, fabs(y + 8) - 14)) - 7;
  const gdouble bevel = (104 - x - y) / G_SQRT2;
  const gdouble chip = fault == CHIPPED ? hypot(x - 74, y + 46) - 17 : INFINITY;
  const gdouble scratch = MIN(1.3 - fabs(y - 30 - pow(x + 35, 2) / 250), 30 - fabs(x + 20));
  const gdouble mark = fault == SCRATCHED ? inside(scratch)
                       : fault == PITTED  ? inside(4.5 - hypot(x - 52, y + 20))
                                          : 0;
  const gdouble steel = 188 + 0.1 * x + 3 * sin(0.9 * y) - 75 * mark;
  return ground + (steel - ground) * inside(MIN(MIN(outline, bore), MIN(MIN(slot, bevel), chip)));
}

static void draw_belt(Scene *scene) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (gint y = 0; y < HEIGHT; y++)
    for (gint x = 0; x < LENGTH; x++)
      scene->belt[y][x] = x % 50 < 44 ? BELT : BELT - 9;
  for (gint y = 0; y < 2 * HEIGHT; y++)
    for (gint x = 0; x < WIDTH; x++)
      scene->sensor_noise[y][x] = g_rand_double_range(random, -2, 3); /* to be rounded down */

  for (guint i = 0; i < G_N_ELEMENTS(parts); i++) {
    const gdouble sine = sin(parts[i].degrees * G_PI / 180);
    const gdouble cosine = cos(parts[i].degrees * G_PI / 180);
    for (gint dy = -REACH; dy <= REACH; dy++)
      for (gint dx = -REACH; dx <= REACH; dx++) {
        gfloat *pixel = &scene->belt[parts[i].y + dy][WIDTH - REACH - 60 + (gint)i * SPACING + dx];
        *pixel = shade(dx * cosine - dy * sine, dx * sine + dy * cosine, parts[i].fault, *pixel);
      }
  }
}

static GstBuffer *photograph(const Scene *scene, guint64 index) {
  guint8 *pixels = g_malloc((gsize)WIDTH * HEIGHT);
  for (gint y = 0; y < HEIGHT; y++)
    for (gint x = 0; x < WIDTH; x++)
      pixels[y * WIDTH + x] =
          scene->belt[y][index * SPEED + x] + scene->sensor_noise[index * 37 % HEIGHT + y][x];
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
  /* The first frame waits for the kernels to be compiled, so time runs from the second. */
  if (input->done++ <= 1)
    scene->began = g_get_monotonic_time();
  const gint64 early = scene->began + (gint64)(buffer->pts / GST_USECOND) - g_get_monotonic_time();
  if (input->paced && early > 0)
    g_usleep(early);
  *frame = gst_sample_new(buffer, scene->caps, NULL, NULL);
  return INPUT_FRAME;
}

static void free_scene(Input *input) {
  Scene *scene = (Scene *)input;
  gst_caps_unref(scene->caps);
  g_clear_pointer(&scene->model, fclose);
  g_free(scene);
}

Input *input_open_scene(void) {
  Scene *scene = g_new0(Scene, 1);
  scene->input = (Input){next, free_scene, .is_file = TRUE, .total = FRAMES};
  scene->caps = gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING, "GRAY8", "width",
                                    G_TYPE_INT, WIDTH, "height", G_TYPE_INT, HEIGHT, "framerate",
                                    GST_TYPE_FRACTION, RATE, 1, NULL);
  draw_belt(scene);
  return &scene->input;
}

/* The good part's picture is a file in memory, so nothing is left behind. */
gchar *input_scene_detector(Input *input, GError **error) {
  Scene *scene = (Scene *)input;
  if (!(scene->model = fdopen(memfd_create("part.pgm", MFD_CLOEXEC), "w"))) {
    cli_fail(error, "The scene's good part cannot be stored: %s.", g_strerror(errno));
    return NULL;
  }
  fprintf(scene->model, "P5 %d %d 255\n", MODEL_WIDTH, MODEL_HEIGHT);
  for (gint y = 0; y < MODEL_HEIGHT; y++)
    for (gint x = 0; x < MODEL_WIDTH; x++)
      fputc((gint)lround(
                shade(x - (MODEL_WIDTH - 1) / 2.0, y - (MODEL_HEIGHT - 1) / 2.0, GOOD, BELT)),
            scene->model);
  fflush(scene->model);
  g_autofree gchar *path = g_strdup_printf("/proc/self/fd/%d", fileno(scene->model));
  return g_strdup_printf(DETECTOR, path, path);
}
