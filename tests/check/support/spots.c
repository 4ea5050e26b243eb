/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "spots.h"

const Spot spots[N_SPOTS] = {
    {{40, 30, 6, 5}, 250, "hot"},
    {{10, 4, 3, 2}, 220, "hot"},
    {{20, 20, 4, 7}, 10, "cold"},
};

Picture *spots_picture(void) {
  Picture *picture = picture_new(SPOTS_WIDTH, SPOTS_HEIGHT, 8, 128);
  for (const Spot *spot = spots; spot < spots + N_SPOTS; spot++)
    picture_fill(picture, spot->box.x, spot->box.y, spot->box.w, spot->box.h, spot->value);
  return picture;
}

GstBuffer *process_spots(Rig *rig, void (*prepare)(GstBuffer *buffer)) {
  g_autoptr(Picture) picture = spots_picture();
  if (!gst_pad_has_current_caps(rig->harness->srcpad))
    gst_harness_set_src_caps(rig->harness, picture_caps(picture));
  GstBuffer *buffer = picture_to_buffer(picture, 0);
  if (prepare)
    prepare(buffer);
  fail_unless_equals_int(gst_harness_push(rig->harness, buffer), GST_FLOW_OK);
  return gst_harness_pull(rig->harness);
}

const GstStructure *spot_detection(GstBuffer *buffer, guint index) {
  return detection_of(result_of(buffer, index / 2), index % 2);
}
