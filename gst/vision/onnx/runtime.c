/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/onnx/runtime.h"

#include <dlfcn.h>

#include "cl/error.h"

#define LOG_ONLY_FATAL 4 /* other failures come back as errors */

typedef struct {
  const gpointer *(*get_api)(guint32 version);
  const gchar *(*get_version)(void);
} ApiBase;

gboolean gst_cl_ort_check(const GstClOrt *ort, GstClOrtStatus *status, GError **error) {
  if (!status)
    return TRUE;
  g_autofree gchar *message = g_utf8_make_valid(ort->GetErrorMessage(status), -1);
  ort->ReleaseStatus(status);
  return gst_cl_bad_setting(error, "ONNX Runtime says: %s", g_strstrip(message));
}

static gpointer open_library(GError **error) {
  const gchar *named = g_getenv("GST_CL_ONNXRUNTIME");
  gpointer library = dlopen(named && *named ? named : "libonnxruntime.so.1", RTLD_NOW);
  g_autofree gchar *cause = g_strdup(dlerror());
  if (!library && !(named && *named))
    library = dlopen("libonnxruntime.so", RTLD_NOW);
  if (!library)
    gst_cl_bad_setting(error,
                       "This element needs ONNX Runtime, which could not be loaded: %s. Install "
                       "libonnxruntime-dev if your distribution has it. Or run \"pip install "
                       "--no-deps --target DIR onnxruntime\", and set GST_CL_ONNXRUNTIME to the "
                       "file DIR/onnxruntime/capi/libonnxruntime.so.VERSION.",
                       cause);
  return library;
}

static gboolean load(GstClOrt *ort, GError **error) {
  /* Elements never use the network, and its official builds would send usage data. */
  g_setenv("ORT_DISABLE_TELEMETRY", "1", FALSE);
  gpointer library = open_library(error);
  if (!library)
    return FALSE;
  const ApiBase *(*get_base)(void) = dlsym(library, "OrtGetApiBase");
  const gpointer *table = get_base ? get_base()->get_api(GST_CL_ORT_API_VERSION) : NULL;
  if (!table)
    return gst_cl_bad_setting(error,
                              "The library that was loaded is not ONNX Runtime 1.%d or later. Set "
                              "GST_CL_ONNXRUNTIME to one that is.",
                              GST_CL_ORT_API_VERSION);
#define TAKE(position, name, ...) ort->name = table[position];
  GST_CL_ORT_FUNCTIONS(TAKE)
  ort->append_cuda = dlsym(library, "OrtSessionOptionsAppendExecutionProvider_CUDA");
  return gst_cl_ort_check(ort, ort->CreateEnv(LOG_ONLY_FATAL, PACKAGE, &ort->env), error) &&
         gst_cl_ort_check(ort, ort->DisableTelemetryEvents(ort->env), error) &&
         gst_cl_ort_check(ort, ort->GetAllocatorWithDefaultOptions(&ort->allocator), error) &&
         gst_cl_ort_check(ort, ort->CreateCpuMemoryInfo(0, 0, &ort->host_memory), error);
}

const GstClOrt *gst_cl_ort_get(GError **error) {
  static GMutex lock;
  static GstClOrt ort;
  static gboolean loaded;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
  loaded = loaded || load(&ort, error);
  return loaded ? &ort : NULL;
}
