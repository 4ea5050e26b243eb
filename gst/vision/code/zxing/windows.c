/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "windows.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define LEAST_SPACING 20
#define CONTRAST 28

/* Together, the windows have at most so many times the picture's pixels, and so many more. */
#define BUDGET_FACTOR 3
#define BUDGET_PIXELS 2000000

static long area_of(const Window *window) {
  return (long)window->width * window->height;
}

static int smaller_first(const void *a, const void *b) {
  const Window *first = a, *second = b;
  const long order = area_of(first) - area_of(second);
  return order                   ? (order > 0) - (order < 0)
         : first->y != second->y ? first->y - second->y
                                 : first->x - second->x;
}

/* Adds a window for each stretch of edges in a row. It holds a code of up to 3.5 `spacing`s. */
static int scan_row(const GstClCodeRequest *request, const uint8_t *pixels, int y, int spacing,
                    Window *windows, int count) {
  const uint8_t *row = pixels + (size_t)y * request->width;
  const int step = spacing / 10, half = spacing * 5 / 2;
  int first = -1, last = -1;
  for (int x = 0; x < request->width && count < MOST_WINDOWS; x += step / 2) {
    const int has_ended = x + step >= request->width;
    if (!has_ended && abs(row[x] - row[x + step]) >= CONTRAST) {
      first = first < 0 ? x : first;
      last = x + step;
    } else if (first >= 0 && (has_ended || x - last > spacing)) {
      const int left = MAX(first - spacing, 0), right = MIN(last + spacing, request->width);
      if (last - first >= spacing * 3 / 4)
        windows[count++] = (Window){left, y - half, right - left, 2 * half};
      first = -1;
    }
  }
  return count;
}

int choose_windows(const GstClCodeRequest *request, const uint8_t *pixels, Window *windows) {
  int count = 1;
  windows[0] = (Window){0, 0, request->width, request->height};
  for (int spacing = LEAST_SPACING; 2 * spacing < request->height; spacing *= 3)
    for (int y = spacing / 2; y < request->height; y += spacing)
      count = scan_row(request, pixels, y, spacing, windows, count);

  qsort(windows + 1, count - 1, sizeof *windows, smaller_first);
  long budget = BUDGET_FACTOR * area_of(windows) + BUDGET_PIXELS;
  int kept = 1;
  while (kept < count && (budget -= area_of(&windows[kept])) >= 0)
    kept++;
  return kept;
}

void copy_window(const GstClCodeRequest *request, const uint8_t *pixels, const Window *window,
                 uint8_t *copy) {
  for (int row = 0; row < window->height; row++) {
    const size_t y = MIN(MAX(window->y + row, 0), request->height - 1);
    memcpy(copy + (size_t)row * window->width, pixels + y * request->width + window->x,
           window->width);
  }
}
