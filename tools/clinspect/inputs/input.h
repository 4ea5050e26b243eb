/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where frames come from: pictures, a video, a camera, or the built-in scene. One thread pulls. */
#pragma once

#include <gst/gst.h>

typedef enum {
  INPUT_FRAME,
  INPUT_IDLE,   /* Nothing came for a moment. */
  INPUT_OPENED, /* A frame could come now, though a triggered camera waits for its trigger. */
  INPUT_LOST,   /* The camera dropped out, for the reason in the error. Later calls reopen it. */
  /* A picture cannot be read, for the reason in the error. Its sample has only `info`. Or a
   * triggered camera has lost a frame: the sample has a buffer only if that tells its time. */
  INPUT_UNREADABLE,
  INPUT_ENDED,
  INPUT_FAILED,
} InputEvent;

typedef struct Input Input;

struct Input {
  /* A picture's sample has `info` with "source" (its name in the folder), "file" and, if the file
   * has several, "page". */
  InputEvent (*next)(Input *input, GstSample **frame, GError **error);
  void (*free)(Input *input);
  /* Optional, after a frame. The job reads frames fastest from this allocator's memory. */
  void (*use_allocator)(Input *input, GstAllocator *allocator);
  /* Optional, any thread, and it does not wait: has a camera take a frame, if software can. */
  void (*trigger)(Input *input);
  /* Optional, after INPUT_OPENED: the caps that frames will have, or NULL if that is not known. */
  GstCaps *(*dup_caps)(Input *input);

  /* Set these before the first frame. */
  GstCaps *wanted;   /* what the job takes without conversion; the input owns it */
  gboolean paced;    /* for people to watch: files go no faster than they would play */
  gboolean endless;  /* a network camera that ends its stream has dropped out */
  gdouble timeout;   /* a camera that is silent for so many seconds has too, unless this is 0 */
  gboolean is_asked; /* frames are wanted only after triggers */
  gboolean stopping; /* set it to get the frames that a camera has taken, and then the end */

  gboolean is_pictures, is_file;
  gboolean is_camera;     /* some sources tell only when they have started */
  gboolean is_triggered;  /* it takes a frame only when it is told to. Known once it is open */
  gboolean is_compressed; /* its frames come from a decoder. Known with the first frame */
  guint64 done, total;    /* for a progress bar; the total may be 0 */
  _Atomic guint waiting;  /* a camera's frames that next() has yet to give. Any thread */
  guint unreadable;       /* files or pages, each named on standard error */
};

/* `name` is a camera's device, a video, a picture, a folder of pictures, or a URI. */
Input *input_open(const gchar *name, GError **error);

/* The same, or else elements, as `source` in a job's file: paths are relative to `folder`. */
Input *input_open_source(const gchar *source, const gchar *folder, GError **error);

Input *input_open_pictures(const gchar *path, GError **error);
/* After the end: gives the same files again, and names none of them a second time. */
void input_rewind_pictures(Input *pictures);
/* NULL unless the file is a readable GIF of several frames. */
Input *input_open_animation(const gchar *path);
Input *input_open_elements(const gchar *elements);
Input *input_open_uri(const gchar *uri);
Input *input_open_camera(const gchar *device);
Input *input_open_scene(void);

/* Returns the elements that inspect the scene. They work for as long as it is open. */
gchar *input_scene_detector(Input *scene, GError **error);

void input_free(Input *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Input, input_free)

/* Returns `frame` without the rate and the number by which elements count missed frames. */
GstSample *input_isolate_frame(GstSample *frame);

/* Waits for the next frame. Returns NULL at the end, with an error if there was one, a camera that
 * dropped out and Ctrl+C included. */
GstSample *input_wait(Input *input, GError **error);
