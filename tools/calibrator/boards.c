/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "boards.h"

#include "cli.h"
#include "files/picture.h"
#include "vision/locate/pose.h"
#include "vision/measure/median.h"

#define LEAST_PITCH 10
#define LEAST_PLANE_COVERAGE 0.05
/* An edge's width is its height over its steepest slope: 2.5 σ of a Gaussian blur. */
#define WIDEST_EDGE 6.5
#define WIDEST_EDGE_SHARE 0.004 /* of a large picture's longer side */

typedef struct {
  Grey grey;
  BoardSize size;
  Corner *corners;
} Board;

static gdouble level_at(const Board *board, GstClVector point) {
  const Grey *grey = &board->grey;
  const gdouble x = CLAMP(creal(point), 0, grey->width - 1.001);
  const gdouble y = CLAMP(cimag(point), 0, grey->height - 1.001);
  const gfloat *top = grey->levels + (gsize)y * grey->width + (gsize)x, *below = top + grey->width;
  const gdouble upper = top[0] + (top[1] - top[0]) * fmod(x, 1);
  return upper + (below[0] + (below[1] - below[0]) * fmod(x, 1) - upper) * fmod(y, 1);
}

static GstClVector corner_at(const Board *board, gint column, gint row) {
  const Corner corner = board->corners[row * board->size.columns + column];
  return CMPLX(corner.x, corner.y);
}

/* The corner that lies `along` one of the four sides, and `inwards` from it. */
static GstClVector corner_by_side(const Board *board, gint side, gint along, gint inwards) {
  const gint depth = side < 2 ? board->size.rows : board->size.columns;
  const gint across = side % 2 ? depth - 1 - inwards : inwards;
  return side < 2 ? corner_at(board, along, across) : corner_at(board, across, along);
}

/* Whether, a square beyond one of its sides, there is another row of inner corners. */
static gboolean goes_on(const Board *board) {
  for (gint side = 0; side < 4; side++) {
    const gint count = (side < 2 ? board->size.columns : board->size.rows) - 1;
    gint alternating = 0;
    for (gint i = 0; i < count; i++) {
      const GstClVector at = corner_by_side(board, side, i, 0);
      const GstClVector along = (corner_by_side(board, side, i + 1, 0) - at) / 3;
      const GstClVector out = at - corner_by_side(board, side, i, 1);
      const GstClVector near = at + 0.3 * out, far = at + 1.3 * out;
      alternating += (level_at(board, far + along) - level_at(board, far - along)) /
                         (level_at(board, near + along) - level_at(board, near - along)) <
                     -0.5;
    }
    if (alternating > 0.8 * count)
      return TRUE;
  }
  return FALSE;
}

/* The median, over the edges of each row and each column, and of these two the wider. */
static gdouble edge_width(const Board *board) {
  g_autofree gdouble *widths = g_new(gdouble, (gsize)board->size.columns * board->size.rows);
  const gdouble reach = 0.4 * chessboard_pitch(board->size, board->corners);
  gdouble widest = 0;
  for (gint down = 0; down < 2; down++) {
    guint count = 0;
    for (gint y = 0; y + down < board->size.rows; y++)
      for (gint x = 0; x + !down < board->size.columns; x++) {
        const GstClVector from = corner_at(board, x, y), to = corner_at(board, x + !down, y + down);
        const GstClVector middle = (from + to) / 2, across = I * (to - from) / cabs(to - from);
        widths[count++] =
            2 *
            fabs(level_at(board, middle + reach * across) -
                 level_at(board, middle - reach * across)) /
            fmax(fabs(level_at(board, middle + across) - level_at(board, middle - across)), 1e-6);
      }
    widest = fmax(widest, gst_cl_median(widths, count));
  }
  return widest;
}

static gboolean is_whole_board(const Grey *grey, BoardSize size) {
  if (MIN(size.columns, size.rows) < 3)
    return FALSE;
  g_autofree Corner *corners = g_new0(Corner, (gsize)size.columns * size.rows);
  return chessboard_find(grey, size, corners) && !goes_on(&(Board){*grey, size, corners});
}

/* The usual slip is to count the squares. */
static gboolean refuse_count(const Board *board, gboolean is_larger, GError **error) {
  const BoardSize size = board->size;
  const BoardSize others[] = {{size.columns - 1, size.rows - 1}, chessboard_count(&board->grey)};
  for (gsize i = is_larger ? 1 : 0; i < G_N_ELEMENTS(others); i++)
    if (is_whole_board(&board->grey, others[i]))
      return cli_fail(error,
                      "shows a chessboard of %dx%d inner corners, not %dx%d. Give --board %dx%d.",
                      others[i].columns, others[i].rows, size.columns, size.rows, others[i].columns,
                      others[i].rows);
  return cli_fail(error,
                  is_larger ? "shows a chessboard of more than %dx%d inner corners. Count the "
                              "points where four squares meet."
                            : "shows no chessboard of %dx%d inner corners, which are the points "
                              "where four squares meet. All of it must be in view, sharp and "
                              "evenly lit, with a white margin.",
                  size.columns, size.rows);
}

static gboolean find_board(const Board *board, gboolean is_plane, GError **error) {
  const Grey *grey = &board->grey;
  if (!chessboard_find(grey, board->size, board->corners))
    return refuse_count(board, FALSE, error);
  if (goes_on(board))
    return refuse_count(board, TRUE, error);

  const gdouble pitch = chessboard_pitch(board->size, board->corners);
  const gdouble share = chessboard_area(board->corners, board->size.columns * board->size.rows) /
                        grey->width / grey->height;
  if (pitch < LEAST_PITCH || (is_plane && share < LEAST_PLANE_COVERAGE))
    return cli_fail(error,
                    "shows too small a board: it covers %.1f%% of the picture, with squares of "
                    "%.0f pixels. Use one that fills the view, with squares of at least %d.",
                    100 * share, pitch, LEAST_PITCH);
  const gdouble width = edge_width(board);
  const gdouble limit =
      fmin(fmax(WIDEST_EDGE, WIDEST_EDGE_SHARE * MAX(grey->width, grey->height)), 0.45 * pitch);
  return width <= limit ||
         cli_fail(
             error,
             "is blurred: the board's edges are %.1f pixels wide, and %.1f is the most. Focus, "
             "and keep the board still.",
             width, limit);
}

static gfloat *levels_of(GstClPicture *picture) {
  g_autofree gpointer grey = gst_cl_picture_grey(picture, NULL);
  const gsize count = (gsize)picture->width * picture->height;
  gfloat *levels = g_new(gfloat, count);
  for (gsize i = 0; i < count; i++)
    levels[i] = 255.0F * (gfloat)gst_cl_picture_get(picture, grey, i) / (gfloat)picture->white;
  return levels;
}

gboolean boards_add(Boards *self, const gchar *path, GError **error) {
  g_autoptr(GstClPicture) picture =
      gst_cl_picture_load(&(GstClPictureRequest){"Picture", path}, error);
  const gboolean is_plane = self->paths->len == 0;
  if (!picture)
    return FALSE;
  if (is_plane)
    self->width = picture->width, self->height = picture->height;
  if (picture->width != self->width || picture->height != self->height)
    return cli_fail(error, "%s is %dx%d, but the first is %dx%d. Take all with one camera setting.",
                    picture->name, picture->width, picture->height, self->width, self->height);

  const guint count = self->size.columns * self->size.rows;
  g_autofree gfloat *levels = levels_of(picture);
  g_autofree Corner *corners = g_new0(Corner, count);
  g_autoptr(GError) fault = NULL;
  if (find_board(&(Board){{levels, self->width, self->height}, self->size, corners}, is_plane,
                 &fault)) {
    g_array_append_vals(self->corners, corners, count);
    g_ptr_array_add(self->paths, g_strdup(path));
  } else if (is_plane) {
    return cli_fail(error, "%s %s", picture->name, fault->message);
  } else {
    cli_say("%s is left out. It %s", picture->name, fault->message);
  }
  return TRUE;
}

gdouble boards_coverage(const Boards *self) {
  return chessboard_area(&g_array_index(self->corners, Corner, 0), self->corners->len) /
         self->width / self->height;
}
