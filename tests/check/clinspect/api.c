/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The public API, beside the loaded plugin. */
#include <gst/clinspect/clinspect.h>
#include <gst/clinspect/opencl.h>

#include "spots.h"

typedef struct {
  cl_command_queue queue;
  cl_context handle;
  GstClContext *context;
} Application;

/* The one that elements would pick. */
static cl_device_id device_under_test(void) {
  g_autoptr(GstContext) carrier = context_new();
  g_autofree gchar *wanted = NULL;
  g_object_get(context_in(carrier), "device-name", &wanted, NULL);
  cl_platform_id platforms[16];
  cl_uint count = 0;
  clGetPlatformIDs(G_N_ELEMENTS(platforms), platforms, &count);
  for (cl_uint i = 0; i < count; i++) {
    cl_device_id devices[16] = {NULL};
    clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, G_N_ELEMENTS(devices) - 1, devices, NULL);
    for (cl_device_id *device = devices; *device; device++) {
      gchar name[256] = "";
      clGetDeviceInfo(*device, CL_DEVICE_NAME, sizeof name, name, NULL);
      if (strstr(name, wanted))
        return *device;
    }
  }
  return NULL;
}

static Application application_new(void) {
  Application self = {0};
  cl_device_id device = device_under_test();
  self.handle = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  self.context = gst_cl_context_new_wrapped(self.handle, device, NULL);
  fail_unless(self.context != NULL);
  clReleaseContext(self.handle);
  self.queue = clCreateCommandQueue(self.handle, device, 0, NULL);
  return self;
}

static void application_clear(Application *self) {
  clReleaseCommandQueue(self->queue);
  gst_object_unref(self->context);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Application, application_clear)

static GstHarness *harness_new(const Application *application, const gchar *description,
                               const Picture *picture) {
  g_autoptr(GstElement) bin =
      gst_object_ref_sink(gst_parse_bin_from_description(description, TRUE, NULL));
  g_autoptr(GstContext) offer = gst_cl_context_to_gst_context(application->context, TRUE);
  gst_element_set_context(bin, offer);
  GstHarness *harness = gst_harness_new_with_element(bin, "sink", "src");
  gst_harness_set_src_caps(harness, picture_caps(picture));
  return harness;
}

static GstSample *sample_new(GstBuffer *taken, const Picture *picture) {
  g_autoptr(GstBuffer) buffer = taken;
  g_autoptr(GstCaps) caps = picture_caps(picture);
  return gst_sample_new(buffer, caps, NULL, NULL);
}

static guint64 count_transfers(const Application *application) {
  guint64 uploads = 0;
  guint64 downloads = 0;
  g_object_get(application->context, "uploads", &uploads, "downloads", &downloads, NULL);
  return uploads + downloads;
}

static void assert_view(const Application *application, const GstClView *view,
                        cl_mem_object_type type, const Picture *expected) {
  fail_unless(view != NULL);
  cl_context owner = NULL;
  clGetMemObjectInfo(view->mem, CL_MEM_CONTEXT, sizeof(cl_context), &owner, NULL);
  fail_unless(owner == application->handle);

  const size_t origin[3] = {0};
  const size_t pixels[3] = {view->width, view->height, 1};
  const size_t bytes[3] = {pixels[0] * view->bits / 8, pixels[1], 1};
  g_autofree guint8 *data = g_malloc(bytes[0] * bytes[1]);
  const cl_int status =
      type == CL_MEM_OBJECT_BUFFER
          ? clEnqueueReadBufferRect(application->queue, view->mem, CL_TRUE, origin, origin, bytes,
                                    view->pitch, 0, 0, 0, data, 0, NULL, NULL)
          : clEnqueueReadImage(application->queue, view->mem, CL_TRUE, origin, pixels, 0, 0, data,
                               0, NULL, NULL);
  fail_unless_equals_int(status, CL_SUCCESS);

  g_autoptr(Picture) actual = picture_new(view->width, view->height, view->bits, 0);
  for (gsize i = 0; i < pixels[0] * pixels[1]; i++)
    actual->pixels[i] = view->bits == 8 ? data[i] : GST_READ_UINT16_LE(data + 2 * i);
  assert_same_picture(actual, expected, "the view");
}

GST_START_TEST(results_are_read_by_index) {
  g_autoptr(GstBuffer) plain = gst_buffer_new();
  fail_unless_equals_int(gst_cl_buffer_get_n_results(plain), 0);
  fail_unless(gst_cl_buffer_get_result(plain, 0) == NULL);

  g_autoptr(Rig) rig = rig_new(FIND_BRIGHT " ! " FIND_DARK);
  g_autoptr(GstBuffer) buffer = process_spots(rig, NULL);
  fail_unless_equals_int(gst_cl_buffer_get_n_results(buffer), 2);
  fail_unless(gst_cl_buffer_get_result(buffer, 2) == NULL);
  const GstStructure *dark = gst_cl_buffer_get_result(buffer, 1);
  fail_unless_equals_int(gst_cl_result_get_n_detections(dark), 1);
  assert_number(gst_cl_result_get_detection(dark, 0), "x", spots[2].box.x);
  fail_unless(gst_cl_result_get_detection(dark, 1) == NULL);
}
GST_END_TEST

/* With nothing flagged, output=marked is a copy that exists only on the device. */
GST_START_TEST(a_view_of_a_device_frame_costs_no_transfer_and_outlives_the_pipeline) {
  g_auto(Application) application = application_new();
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  const gchar *lines[] = {"clthreshold storage=image output=marked",
                          "clthreshold storage=image output=input",
                          "clthreshold storage=buffer output=marked"};
  for (guint i = 0; i < G_N_ELEMENTS(lines); i++) {
    const cl_mem_object_type type = i < 2 ? CL_MEM_OBJECT_IMAGE2D : CL_MEM_OBJECT_BUFFER;
    g_autoptr(Picture) picture = picture_noise(random, 37, 21, 8, 0, 255);
    g_autoptr(Picture) black = picture_new(37, 21, 8, 0);
    GstHarness *harness = harness_new(&application, lines[i], picture);
    GstSample *sample =
        sample_new(gst_harness_push_and_pull(harness, picture_to_buffer(picture, 0)), picture);
    const guint64 before = count_transfers(&application);
    g_autoptr(GstClView) view = gst_cl_view_new(application.context, sample, type, NULL);
    fail_unless_equals_uint64(count_transfers(&application), before);
    gst_sample_unref(sample);

    for (gint frame = 0; frame < 8; frame++)
      gst_buffer_unref(gst_harness_push_and_pull(harness, picture_to_buffer(black, 0)));
    gst_harness_teardown(harness);
    assert_view(&application, view, type, picture);
  }
}
GST_END_TEST

GST_START_TEST(any_other_frame_is_brought_to_the_device) {
  g_auto(Application) application = application_new();
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  const cl_mem_object_type types[] = {CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_BUFFER};
  for (gint bits = 8; bits <= 16; bits += 8) {
    g_autoptr(Picture) picture = picture_noise(random, 37, 21, bits, 0, (1 << bits) - 1);
    g_autoptr(Rig) foreign = rig_new("clthreshold output=marked storage=image");
    g_autoptr(GstSample) padded = sample_new(picture_to_buffer(picture, 6), picture);
    g_autoptr(GstSample) elsewhere = sample_new(rig_process(foreign, picture), picture);
    for (guint i = 0; i < 4; i++) {
      g_autoptr(GstClView) view =
          gst_cl_view_new(application.context, i < 2 ? padded : elsewhere, types[i % 2], NULL);
      assert_view(&application, view, types[i % 2], picture);
    }
  }
}
GST_END_TEST

static void assert_no_view(const Application *application, GstSample *taken, const gchar *cause) {
  g_autoptr(GstSample) sample = taken;
  g_autoptr(GError) error = NULL;
  fail_if(gst_cl_view_new(application->context, sample, CL_MEM_OBJECT_BUFFER, &error));
  fail_unless(strstr(error->message, cause) != NULL, "%s", error->message);
}

GST_START_TEST(what_is_no_grey_frame_is_refused) {
  g_auto(Application) application = application_new();
  g_autoptr(Picture) picture = spots_picture();
  g_autoptr(GstBuffer) buffer = picture_to_buffer(picture, 0);
  g_autoptr(GstCaps) rgb = gst_caps_from_string("video/x-raw,format=RGB,width=4,height=4");
  assert_no_view(&application, gst_sample_new(buffer, rgb, NULL, NULL), "RGB");
  assert_no_view(&application, gst_sample_new(buffer, NULL, NULL, NULL), "no caps");
  assert_no_view(&application, sample_new(NULL, picture), "no buffer");
  assert_no_view(&application, sample_new(gst_buffer_new_allocate(NULL, 100, NULL), picture),
                 "100");
}
GST_END_TEST

GST_START_TEST(a_missing_context_is_refused) {
  g_auto(Application) application = application_new();
  g_autoptr(GError) error = NULL;
  cl_device_id device = NULL;
  clGetContextInfo(application.handle, CL_CONTEXT_DEVICES, sizeof(cl_device_id), &device, NULL);
  fail_if(gst_cl_context_new_wrapped(NULL, device, &error));
  fail_unless(strstr(error->message, "CL_INVALID_CONTEXT") != NULL, "%s", error->message);
  g_clear_error(&error);
  fail_if(gst_cl_context_new_wrapped(application.handle, NULL, &error));
  fail_unless(strstr(error->message, "CL_INVALID_DEVICE") != NULL, "%s", error->message);
}
GST_END_TEST

SUITE("api", TEST(results_are_read_by_index),
      TEST(a_view_of_a_device_frame_costs_no_transfer_and_outlives_the_pipeline),
      TEST(any_other_frame_is_brought_to_the_device), TEST(what_is_no_grey_frame_is_refused),
      TEST(a_missing_context_is_refused))
