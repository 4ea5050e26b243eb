/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Programs, and launching their kernels. Failures are kept for the queue's next wait. */
#pragma once

#include "cl/memory/buffer.h"

typedef struct GstClProgram GstClProgram;

/* kernels/`file`, built for frames of `format`'s depth, with further "-D" `options` or NULL. It is
 * built once, and lasts as long as the queue: ask for it whenever it is needed, or keep it. */
GstClProgram *gst_cl_program(GstClQueue *queue, const gchar *file, const GstClFormat *format,
                             const gchar *options);

/* The same, with a user's `text` after the file's own, which may have "#line" directives. The
 * caller frees it, once no frame is in flight. What the compiler rejects is a wrong setting. */
GstClProgram *gst_cl_program_new(GstClQueue *queue, const gchar *file, const GstClFormat *format,
                                 const gchar *options, const gchar *text);
void gst_cl_program_free(GstClProgram *program);

/* An item for every patch of SPAN x ROWS pixels. */
static inline GstClGrid gst_cl_patches_of(const GstClQueue *queue, const GstClFormat *format) {
  return gst_cl_items(gst_cl_div_up(format->width, queue->tiling.span),
                      gst_cl_div_up(format->height, queue->tiling.rows));
}

typedef struct {
  gsize size;
  gconstpointer value;
  gboolean is_plane;
} GstClArg;

/* clang-format off */
#define GST_CL_INT(v) {sizeof(cl_int), &(cl_int){(cl_int)(v)}}
#define GST_CL_ULONG(v) {sizeof(cl_ulong), &(cl_ulong){(v)}}
#define GST_CL_FLOAT(v) {sizeof(cl_float), &(cl_float){(cl_float)(v)}}
#define GST_CL_INT4(a, b, c, d) {sizeof(cl_int4), &(cl_int4){{(a), (b), (c), (d)}}}
/* A struct from a header that the kernel includes too (kernels/common/types.h), by its address. */
#define GST_CL_STRUCT(pointer) {sizeof *(pointer), (pointer)}
/* The same number of bytes for each item of the group that was asked for. */
#define GST_CL_LOCAL(bytes) {(bytes), NULL}
/* One that was never reserved is a NULL pointer in the kernel. */
#define GST_CL_BUFFER(buffer) {sizeof(cl_mem), &(buffer)->mem}
/* These match INPUT() or OUTPUT() in the kernel. */
#define GST_CL_PLANE(frame, index) \
  {sizeof(cl_mem), &(frame)->planes[index], TRUE}, \
  GST_CL_INT4((frame)->format.width, (frame)->format.height, \
              (cl_int)((frame)->pitch / ((frame)->format.bits / 8)), 0)
#define GST_CL_FRAME(frame) GST_CL_PLANE(frame, 0)

/* Sets the arguments of the kernel called `name`, a string literal, and enqueues it. */
#define gst_cl_launch(program, name, grid, ...) \
  gst_cl_launch_array((program), (name), (grid), (const GstClArg[]){__VA_ARGS__, {0, NULL}})
/* clang-format on */

void gst_cl_launch_array(GstClProgram *program, const gchar *name, GstClGrid grid,
                         const GstClArg *args);
