/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading, editing and saving job.ini, and reading launch lines. */
#include "job/document.h"

#include "support.h"

#define HEAD "# Caps\n[job]\nversion = 1\nfuture=kept\n"
#define SPOTS "\n; Bright ones\n[Spots]  # left\nElement = clthreshold\n# Measured\n"

static void assert_text(const GstClDocument *document, const gchar *expected) {
  g_autofree gchar *text = gst_cl_document_to_text(document);
  assert_equals_string(text, expected);
}

GST_START_TEST(test_saving_changes_only_what_was_edited) {
  const gchar *before = HEAD SPOTS "HIGH = 150  # not more\nlow=3\n[old]\nelement=later\n# End\n";
  const gchar *path = scratch_file("job.ini", before, -1);
  g_autoptr(GstClDocument) document = gst_cl_document_load(path, NULL);
  g_autoptr(GstClDocument) copy = gst_cl_document_copy(document);
  fail_unless(gst_cl_document_set(copy, "spots", "high", "160", NULL));
  fail_unless(gst_cl_document_set(copy, "spots", "element", "clthreshold", NULL));
  fail_unless(gst_cl_document_set(copy, "spots", "low", NULL, NULL));
  fail_unless(gst_cl_document_add(copy, "light", "The lamp\nand the lens", "spots", NULL));
  fail_unless(gst_cl_document_set(copy, "light", "element", "clminmax", NULL));
  gst_cl_document_remove(copy, "old");
  fail_unless(gst_cl_document_save(copy, NULL));

  g_autofree gchar *saved = read_file(path, NULL);
  assert_equals_string(saved, HEAD "\n# The lamp\n# and the lens\n[light]\nelement=clminmax\n" SPOTS
                                   "high=160 # not more\n# End\n");
  assert_text(document, before);
}
GST_END_TEST

GST_START_TEST(test_a_value_is_read_back_as_it_was_set) {
  const gchar *values[] = {"",         " padded ", "a # b", "#c02020", "Line #3", "\"quoted\"",
                           "it's ; x", "5\" pipe", "a\\b",  "[x]=é",   "# x",     "'a' and 'b'"};
  for (guint i = 0; i < G_N_ELEMENTS(values); i++) {
    g_autoptr(GstClDocument) document = gst_cl_document_parse("a", "[job]\nname=x # \"y\"", NULL);
    fail_unless(gst_cl_document_set(document, "job", "name", values[i], NULL), "%s", values[i]);
    g_autofree gchar *text = gst_cl_document_to_text(document);
    g_autoptr(GstClDocument) again = gst_cl_document_parse("a", text, NULL);
    assert_equals_string(gst_cl_document_get(again, "job", "name"), values[i]);
  }
}
GST_END_TEST

GST_START_TEST(test_text_cannot_become_another_line) {
  g_autoptr(GstClDocument) document = gst_cl_document_parse("a", NULL, NULL);
  fail_if(gst_cl_document_set(document, "job", "name", "a\n[more]", NULL));
  fail_if(gst_cl_document_set(document, "job", "a=b\nc", "d", NULL));
  fail_if(gst_cl_document_set(document, "none", "name", "a", NULL));
  fail_if(gst_cl_document_add(document, "a]\n[b", NULL, NULL, NULL));
  fail_if(gst_cl_document_add(document, "a] # b", NULL, NULL, NULL));
  fail_if(gst_cl_document_add(document, "JOB", NULL, NULL, NULL));
  assert_text(document, "[job]\nversion=1\n");
}
GST_END_TEST

GST_START_TEST(test_a_launch_line_is_a_job) {
  g_autoptr(GstClDocument) document = gst_cl_document_parse_launch(
      "n",
      " video/x-raw, format=GRAY8!clanomaly @preset=pcb label=\"a ! \\\"b\\\"\" radius = 3\n"
      "radius=4 ! clanomaly expect='count=1 area=..9' label=a\\ b ! clminmax name=light ",
      NULL);
  assert_text(document,
              "[job]\nversion=1\nname=n\n"
              "\n[capsfilter0]\nelement=capsfilter\ncaps=video/x-raw, format=GRAY8\n"
              "\n[clanomaly0]\nelement=clanomaly\n@preset=pcb\nlabel=a ! \"b\"\nradius=4\n"
              "\n[clanomaly1]\nelement=clanomaly\nexpect=count=1 area=..9\nlabel=a b\n"
              "\n[light]\nelement=clminmax\n");
  const gchar *wrong[] = {"",     " ", "! a", "a !", "a ! ! b", "a b", "x=1", "tee name=t t. ! a",
                          "( a )"};
  for (guint i = 0; i < G_N_ELEMENTS(wrong); i++) {
    g_autoptr(GError) error = NULL;
    fail_unless(!gst_cl_document_parse_launch("n", wrong[i], &error) && error, "%s", wrong[i]);
  }
}
GST_END_TEST

SUITE("document", TEST(test_saving_changes_only_what_was_edited),
      TEST(test_a_value_is_read_back_as_it_was_set), TEST(test_text_cannot_become_another_line),
      TEST(test_a_launch_line_is_a_job))
