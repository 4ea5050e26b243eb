/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Drives a fuzz target without libFuzzer, the same way on every run: with each file in a folder,
 * each of its beginnings, and seeded random edits of it. */
#include <glib.h>

#include "target.h"

#define EDITED_COPIES 20000

static void edit(GString *text, GRand *random) {
  static const gchar *const words[] = {
      "0",    "-1", "2147483647", "4294967296", "1e38", "1e-320", "nan", "\xff\xff\xff\xff",
      "\r\n", "[",  "]",          "{",          "<_>",  "</_>",   ": ",  "&a",
      "\"",   "#"};
  const gint at = g_rand_int_range(random, 0, (gint)text->len + 1);
  const gint most = g_rand_boolean(random) ? 2 : 40;
  const gint length = g_rand_int_range(random, 0, MIN(most, (gint)text->len - at) + 1);
  switch (g_rand_int_range(random, 0, 4)) {
  case 0:
    g_string_erase(text, at, length);
    break;
  case 1:
    g_string_insert_len(text, g_rand_int_range(random, 0, at + 1), text->str + at, length);
    break;
  case 2:
    g_string_insert_c(g_string_erase(text, at, MIN(length, 1)), at, (gchar)g_rand_int(random));
    break;
  default:
    g_string_insert(g_string_erase(text, at, length), at,
                    words[g_rand_int_range(random, 0, G_N_ELEMENTS(words))]);
  }
}

static void try_variants(gconstpointer path) {
  g_autofree gchar *seed = NULL;
  gsize size = 0;
  g_assert_true(g_file_get_contents(path, &seed, &size, NULL));
  for (gsize length = 0; length <= size; length++)
    LLVMFuzzerTestOneInput((const uint8_t *)seed, length);

  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (gint i = 0; i < EDITED_COPIES; i++) {
    g_autoptr(GString) text = g_string_new_len(seed, (gssize)size);
    for (gint edits = i % 4; edits >= 0; edits--)
      edit(text, random);
    LLVMFuzzerTestOneInput((const uint8_t *)text->str, text->len);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_autoptr(GDir) seeds = argc == 2 ? g_dir_open(argv[1], 0, NULL) : NULL;
  g_assert_nonnull(seeds);
  for (const gchar *name; (name = g_dir_read_name(seeds));) {
    g_autofree gchar *test = g_strconcat("/", name, NULL);
    g_test_add_data_func_full(test, g_build_filename(argv[1], name, NULL), try_variants, g_free);
  }
  return g_test_run();
}
