/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/description.h"

#include "clinspect/clinspect.h"
#include "support.h"

static gboolean can_fail(const gchar *line) {
  g_auto(GStrv) descriptions = g_strsplit(line, "!", -1);
  g_autoptr(GPtrArray) chain = g_ptr_array_new_with_free_func(gst_object_unref);
  for (gchar **description = descriptions; *description; description++)
    g_ptr_array_add(chain, gst_object_ref_sink(gst_parse_launch(*description, NULL)));
  return gst_cl_elements_can_fail((GstElement **)chain->pdata, chain->len);
}

GST_START_TEST(a_chain_knows_whether_it_could_fail_a_part) {
  const gchar *able[] = {"clanomaly",
                         "clanomaly ! clminmax",
                         "clanomaly expect=area=0..",
                         "clanomaly expect=count=..3",
                         "clthreshold high=9 expect=count=0..,area=2..",
                         "clminmax low=1",
                         "clminmax expect=clipped=..0.5",
                         "cllocate",
                         "cllocate expect=angle=-180..180",
                         "clmeasure expect=distance=3..",
                         "clanomaly expect=count=0.. ! cltrack expect=lost=0",
                         "clthreshold high=9 ! clfixture ! clanomaly"};
  const gchar *unable[] = {"identity ! clhealth ! clsobel ! clreport",
                           "clanomaly detect=false",
                           "clanomaly expect=count=0..",
                           "clanomaly expect=count=-1..,area=1..,confidence=0..1",
                           "clthreshold",
                           "clthreshold high=9 polarity=dark",
                           "clminmax",
                           "clminmax expect=mean=0..,clipped=..5",
                           "cllocate expect=count=0..",
                           "clmeasure",
                           "clanomaly ! cltrack expect=count=0..",
                           "clthreshold high=9 ! cltrack ! clfixture"};
  fail_unless(gst_cl_register_elements(NULL));
  for (gsize i = 0; i < G_N_ELEMENTS(able); i++)
    fail_unless(can_fail(able[i]), "%s", able[i]);
  for (gsize i = 0; i < G_N_ELEMENTS(unable); i++)
    fail_if(can_fail(unable[i]), "%s", unable[i]);
}
GST_END_TEST

SUITE("description", TEST(a_chain_knows_whether_it_could_fail_a_part))
