/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Notices that a video is cut short or damaged. GStreamer is made for players: its demuxers end
 * early, and its decoders leave frames out or patch them up, all without an error. What
 * only the debug log tells is passed on to sources/damage.h, which marks the frames. */
#pragma once

#include <gst/gst.h>

typedef struct Damage Damage;

/* Call it before `pipeline` starts, and free it after that has stopped. */
Damage *damage_watch(GstElement *pipeline);
void damage_free(Damage *damage);

gboolean damage_has_decoder(Damage *damage);

void damage_note_frame(Damage *damage, GstBuffer *frame);
void damage_note_warning(Damage *damage, GstMessage *warning);

/* Fails if there was a sign of damage, or if the video has `ended` before its stated end. */
gboolean damage_check(Damage *damage, gboolean ended, GError **error);
