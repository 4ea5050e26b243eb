/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/text/recogniser.h"

#include <math.h>

#include "cl/error.h"
#include "vision/text/dictionary.h"

#define USUAL_HEIGHT 48
#define USUAL_WIDTH 320
#define LEAST_WIDTH 16
#define MOST_WIDTH 3200
#define FORBIDDEN G_MAXUINT
#define BLANK 0

static const gchar *symbol(const GstClRecogniser *self, guint index) {
  return self->symbols->pdata[index];
}

/* The model */

static const gfloat *run(GstClRecogniser *self, gfloat *input, gint width, GstClTensorShape *shape,
                         GError **error) {
  const gfloat *output =
      gst_cl_session_run(self->session, input, width, self->height, shape, error);
  if (!output)
    return NULL;
  gdouble sum = 0;
  for (gint64 i = 0;
       shape->rank == 3 && shape->sides[0] * shape->sides[1] > 0 && i < shape->sides[2]; i++)
    sum += fabsf(output[i]);
  if (fabs(sum - 1) < 0.01 && (!self->symbols || shape->sides[2] == self->symbols->len))
    return output;
  gst_cl_session_refuse(
      self->session, error,
      "cltext takes a PP-OCR recognition model (\"rec\" in its name), which gives "
      "probabilities as 1 x steps x characters.");
  return NULL;
}

/* Most models have a space after the characters of their dictionary. */
static gboolean adopt_dictionary(GstClRecogniser *self, const gchar *file, gint64 outputs,
                                 GError **error) {
  g_auto(GStrv) characters = gst_cl_dictionary_load(self->session, file, error);
  if (!characters)
    return FALSE;
  const guint count = g_strv_length(characters);
  if (outputs != count + 1 && outputs != count + 2)
    return gst_cl_session_refuse(
        self->session, error, "Its dictionary has %u characters, so it is another model's.", count);
  self->symbols = g_ptr_array_new_with_free_func(g_free);
  for (guint i = 0; i < outputs; i++)
    g_ptr_array_add(self->symbols, g_strdup(i == BLANK   ? ""
                                            : i <= count ? characters[i - 1]
                                                         : " "));
  self->counts_as = g_new0(guint, outputs);
  return TRUE;
}

GstClRecogniser *gst_cl_recogniser_new(const gchar *path, const gchar *dictionary,
                                       gboolean may_use_gpu, GError **error) {
  g_autoptr(GstClRecogniser) self = g_new0(GstClRecogniser, 1);
  if (!(self->session = gst_cl_session_new(path, may_use_gpu, error)))
    return NULL;
  const gint64 *sides = self->session->input.sides;
  const gint width = sides[3] > 0 ? (gint)MIN(sides[3], MOST_WIDTH) : USUAL_WIDTH;
  self->height = sides[2] > 0 ? (gint)MIN(sides[2], MOST_WIDTH) : USUAL_HEIGHT;
  g_autofree gfloat *grey = g_new0(gfloat, (gsize)3 * width * self->height);
  GstClTensorShape shape;
  if (self->session->output.rank > 3)
    gst_cl_session_refuse(self->session, error,
                          "cltext takes a PP-OCR recognition model, with \"rec\" in its name.");
  else if (run(self, grey, width, &shape, error) &&
           adopt_dictionary(self, dictionary, shape.sides[2], error))
    return g_steal_pointer(&self);
  return NULL;
}

void gst_cl_recogniser_free(GstClRecogniser *self) {
  g_clear_pointer(&self->session, gst_cl_session_free);
  g_clear_pointer(&self->symbols, g_ptr_array_unref);
  g_free(self->counts_as);
  g_free(self);
}

gboolean gst_cl_recogniser_fit(const GstClRecogniser *self, GstVideoRectangle area,
                               GstClResize *resize, GError **error) {
  const gint fixed = (gint)self->session->input.sides[3], height = self->height;
  const gint natural = MAX((gint)lround((gdouble)height * area.w / area.h), LEAST_WIDTH);
  const gint width = fixed > 0 ? fixed : natural;
  *resize = (GstClResize){area,
                          {0, 0, MIN(natural, width), height},
                          width,
                          height,
                          .antialias = TRUE,
                          .gain = 2,
                          .bias = -1,
                          .fill = 0.5F};
  return natural <= MOST_WIDTH ||
         gst_cl_bad_setting(error,
                            "The roi of %dx%d pixels is more than %d times as wide as it is high. "
                            "Read the line in pieces.",
                            area.w, area.h, MOST_WIDTH / height);
}

/* The alphabet */

static gboolean is_range(const gchar *at) {
  return at[1] == '-' && at[0] < at[2] &&
         ((g_ascii_isdigit(at[0]) && g_ascii_isdigit(at[2])) ||
          (g_ascii_isupper(at[0]) && g_ascii_isupper(at[2])) ||
          (g_ascii_islower(at[0]) && g_ascii_islower(at[2])));
}

static gchar *expand_ranges(const gchar *characters) {
  g_autofree gchar *valid = g_utf8_make_valid(characters, -1);
  GString *all = g_string_new(NULL);
  for (const gchar *at = valid; *at; at += is_range(at) ? 3 : 1)
    for (gint c = (guchar)at[0]; c <= (guchar)at[is_range(at) ? 2 : 0]; c++)
      g_string_append_c(all, (gchar)c);
  return g_string_free(all, FALSE);
}

/* Print does not tell these apart. So each counts as the one that the alphabet has, if it has just
 * one of the group. No digit ever counts as another. */
static const gchar *look_alike(const gchar *text, const gchar *alphabet) {
  static const gchar *const groups[][3] = {{"0", "O", "o"}, {"1", "I", "l"}, {".", "·", "。"}};
  for (gsize i = 0; i < G_N_ELEMENTS(groups); i++) {
    const gchar *allowed = NULL;
    gint count = 0, is_member = FALSE;
    for (gsize j = 0; j < G_N_ELEMENTS(groups[i]); j++) {
      is_member |= g_str_equal(text, groups[i][j]);
      count += strstr(alphabet, groups[i][j]) != NULL;
      allowed = strstr(alphabet, groups[i][j]) ? groups[i][j] : allowed;
    }
    if (is_member && count == 1)
      return allowed;
  }
  return NULL;
}

/* Dictionaries for Chinese have ASCII's characters once more, in full width. */
static const gchar *narrow_form(const gchar *text, gchar room[2]) {
  const gunichar c = g_utf8_strlen(text, -1) == 1 ? g_utf8_get_char(text) : 0;
  room[0] = (gchar)(c == 0x3000 ? ' ' : c - 0xfee0);
  room[1] = 0;
  return c == 0x3000 || (c > 0xff00 && c < 0xff5f) ? room : text;
}

gboolean gst_cl_recogniser_set_alphabet(GstClRecogniser *self, const gchar *characters,
                                        GError **error) {
  g_autoptr(GHashTable) outputs = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint i = 0; i < self->symbols->len; i++)
    g_hash_table_insert(outputs, self->symbols->pdata[i], GUINT_TO_POINTER(i));
  g_autofree gchar *alphabet = characters ? expand_ranges(characters) : NULL;
  for (const gchar *at = alphabet; at && *at; at = g_utf8_next_char(at)) {
    g_autofree gchar *one = g_utf8_substring(at, 0, 1);
    if (!g_hash_table_contains(outputs, one))
      return gst_cl_bad_setting(error, "characters has \"%s\", which the model cannot read.", one);
  }

  for (guint i = 1; i < self->symbols->len; i++) {
    gchar room[2];
    const gchar *text = narrow_form(symbol(self, i), room);
    if (alphabet && !strstr(alphabet, text) && *text != ' ')
      text = look_alike(text, alphabet);
    const guint output = text ? GPOINTER_TO_UINT(g_hash_table_lookup(outputs, text)) : 0;
    self->counts_as[i] = !text ? FORBIDDEN : output ? output : i;
  }
  return TRUE;
}

/* Reading */

typedef struct {
  guint best;     /* among the alphabet and the blank */
  gdouble chance; /* of that, or for a blank or a space, of either */
  guint other;    /* the likeliest of the rest that is neither */
  gdouble other_chance;
} Step;

static gboolean is_gap(const GstClRecogniser *self, guint output) {
  return output == BLANK || *symbol(self, output) == ' ';
}

/* What the alphabet forbids is not shared out among the rest, so it is never read as something else
 * with any confidence. */
static Step read_step(const GstClRecogniser *self, const gfloat *row, gfloat *sums) {
  const guint count = self->symbols->len;
  memset(sums, 0, count * sizeof *sums);
  for (guint i = 0; i < count; i++)
    sums[self->counts_as[i] == FORBIDDEN ? i : self->counts_as[i]] += row[i];

  Step step = {0};
  gdouble gap = 0;
  for (guint i = 0; i < count; i++)
    if (sums[i] > sums[step.best] && self->counts_as[i] != FORBIDDEN)
      step.best = i;
  for (guint i = 0; i < count; i++)
    if (sums[i] < 1e-5F)
      continue;
    else if (is_gap(self, i))
      gap += sums[i];
    else if (i != step.best && sums[i] > step.other_chance)
      step.other = i, step.other_chance = sums[i];
  step.chance = is_gap(self, step.best) ? gap : sums[step.best];
  return step;
}

/* A character's probability fades over neighbouring steps, so a gap beside it is not doubtful for
 * that. With the same character on both sides it is: the gap decides between one and two of them.
 */
static gdouble chance_of_gap(const Step *steps, gsize count, gsize at) {
  const guint other = steps[at].other;
  const gint beside =
      (at > 0 && steps[at - 1].best == other) + (at + 1 < count && steps[at + 1].best == other);
  return steps[at].chance + (beside == 1 ? steps[at].other_chance : 0);
}

static void note_doubt(const GstClRecogniser *self, GstClTextLine *line, const GString *text,
                       const Step *step, gdouble chance) {
  if (chance >= line->confidence)
    return;
  const glong position = g_utf8_strlen(text->str, -1);
  line->confidence = chance;
  g_free(line->doubt);
  if (is_gap(self, step->best))
    line->doubt = g_strdup_printf("there may be a \"%s\" after character %ld",
                                  symbol(self, step->other), position);
  else if (step->other_chance > (1 - chance) / 4)
    line->doubt =
        g_strdup_printf("character %ld may be \"%s\"", position, symbol(self, step->other));
  else
    line->doubt = g_strdup_printf("character %ld is unclear", position);
}

gboolean gst_cl_recogniser_read(GstClRecogniser *self, gfloat *input, gint width,
                                GstClTextLine *line, GError **error) {
  GstClTensorShape shape;
  const gfloat *output = run(self, input, width, &shape, error);
  if (!output)
    return FALSE;
  const gsize count = shape.sides[1];
  g_autofree gfloat *sums = g_new(gfloat, self->symbols->len);
  g_autofree Step *steps = g_new(Step, count);
  for (gsize i = 0; i < count; i++)
    steps[i] = read_step(self, output + i * self->symbols->len, sums);

  GString *text = g_string_new(NULL);
  *line = (GstClTextLine){.confidence = 1};
  for (gsize i = 0; i < count; i++) {
    const guint best = steps[i].best;
    if (is_gap(self, best)) {
      if (best != BLANK && text->len && text->str[text->len - 1] != ' ')
        g_string_append_c(text, ' ');
      note_doubt(self, line, text, &steps[i], chance_of_gap(steps, count, i));
      continue;
    }
    const Step *clearest = &steps[i];
    for (; i + 1 < count && steps[i + 1].best == best; i++)
      clearest = steps[i + 1].chance > clearest->chance ? &steps[i + 1] : clearest;
    note_doubt(self, line, g_string_append(text, symbol(self, best)), clearest, clearest->chance);
  }
  line->text = g_strchomp(g_string_free(text, FALSE));
  return TRUE;
}
