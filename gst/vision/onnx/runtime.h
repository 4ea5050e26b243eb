/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loads ONNX Runtime when it is first needed.
 *
 * Its C API is a table of functions that only ever grows at its end, and the library gives a caller
 * the table of whichever version it asks for. So the few functions that we call are declared here
 * by their positions, as bindings for other languages do, and building needs nothing of it. */
#pragma once

#include <glib.h>

/* Of ONNX Runtime 1.12, which has all of the following. */
#define GST_CL_ORT_API_VERSION 12
#define GST_CL_ORT_FLOAT 1 /* a tensor's element type */

typedef struct GstClOrtStatus GstClOrtStatus; /* NULL for success */

/* Position, name, result and parameters. Each of the library's objects is a gpointer. */
#define GST_CL_ORT_FUNCTIONS(F)                                                                    \
  F(2, GetErrorMessage, const gchar *, const GstClOrtStatus *)                                     \
  F(3, CreateEnv, GstClOrtStatus *, gint level, const gchar *name, gpointer *)                     \
  F(6, DisableTelemetryEvents, GstClOrtStatus *, gpointer env)                                     \
  F(7, CreateSession, GstClOrtStatus *, gpointer env, const gchar *path, gpointer, gpointer *)     \
  F(9, Run, GstClOrtStatus *, gpointer session, gpointer options, gchar **input_names,             \
    gpointer *inputs, gsize, gchar **output_names, gsize, gpointer *outputs)                       \
  F(10, CreateSessionOptions, GstClOrtStatus *, gpointer *)                                        \
  F(24, SetIntraOpNumThreads, GstClOrtStatus *, gpointer options, gint count)                      \
  F(30, SessionGetInputCount, GstClOrtStatus *, gpointer, gsize *)                                 \
  F(33, SessionGetInputTypeInfo, GstClOrtStatus *, gpointer, gsize, gpointer *)                    \
  F(34, SessionGetOutputTypeInfo, GstClOrtStatus *, gpointer, gsize, gpointer *)                   \
  F(36, SessionGetInputName, GstClOrtStatus *, gpointer, gsize, gpointer allocator, gchar **)      \
  F(37, SessionGetOutputName, GstClOrtStatus *, gpointer, gsize, gpointer allocator, gchar **)     \
  F(49, CreateTensorWithDataAsOrtValue, GstClOrtStatus *, gpointer memory, gpointer data, gsize,   \
    const gint64 *shape, gsize, gint type, gpointer *)                                             \
  F(51, GetTensorMutableData, GstClOrtStatus *, gpointer, gpointer *)                              \
  F(55, CastTypeInfoToTensorInfo, GstClOrtStatus *, gpointer, gpointer *)                          \
  F(60, GetTensorElementType, GstClOrtStatus *, gpointer, gint *)                                  \
  F(61, GetDimensionsCount, GstClOrtStatus *, gpointer, gsize *)                                   \
  F(62, GetDimensions, GstClOrtStatus *, gpointer, gint64 *, gsize)                                \
  F(65, GetTensorTypeAndShape, GstClOrtStatus *, gpointer, gpointer *)                             \
  F(69, CreateCpuMemoryInfo, GstClOrtStatus *, gint allocator_type, gint memory_type, gpointer *)  \
  F(76, AllocatorFree, GstClOrtStatus *, gpointer allocator, gpointer)                             \
  F(78, GetAllocatorWithDefaultOptions, GstClOrtStatus *, gpointer *)                              \
  F(93, ReleaseStatus, void, GstClOrtStatus *)                                                     \
  F(95, ReleaseSession, void, gpointer)                                                            \
  F(96, ReleaseValue, void, gpointer)                                                              \
  F(98, ReleaseTypeInfo, void, gpointer)                                                           \
  F(99, ReleaseTensorTypeAndShapeInfo, void, gpointer)                                             \
  F(100, ReleaseSessionOptions, void, gpointer)                                                    \
  F(111, SessionGetModelMetadata, GstClOrtStatus *, gpointer, gpointer *)                          \
  F(116, ModelMetadataLookupCustomMetadataMap, GstClOrtStatus *, gpointer, gpointer allocator,     \
    const gchar *key, gchar **)                                                                    \
  F(118, ReleaseModelMetadata, void, gpointer)                                                     \
  F(130, AddSessionConfigEntry, GstClOrtStatus *, gpointer, const gchar *key, const gchar *value)

#define GST_CL_ORT_MEMBER(position, name, result, ...) result (*name)(__VA_ARGS__);

typedef struct {
  GST_CL_ORT_FUNCTIONS(GST_CL_ORT_MEMBER)
  GstClOrtStatus *(*append_cuda)(gpointer options, gint device); /* NULL in a build without it */
  gpointer env, allocator, host_memory;
} GstClOrt;

/* It lasts as long as the process. The error says how to get it. Any thread. */
const GstClOrt *gst_cl_ort_get(GError **error);

/* Frees `status`, and returns whether it is success. */
gboolean gst_cl_ort_check(const GstClOrt *ort, GstClOrtStatus *status, GError **error);
