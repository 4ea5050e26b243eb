/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives a pipeline the application's own OpenCL context, and runs a kernel on the frames that
 * clsobel leaves on the device. The kernel adds up the edges, which measures focus. Only that sum
 * comes back to the host.
 *
 *   cc own-kernel.c $(pkg-config --cflags --libs gstreamer-clinspect-1.0 gstreamer-app-1.0)
 */
#include <gst/app/app.h>
#include <gst/clinspect/clinspect.h>
#include <gst/clinspect/opencl.h>
#include <stdlib.h>

static const char *const source =
    "#ifdef IMAGE\n"
    "#define FRAME read_only image2d_t\n"
    "#define PIXEL(x, y) read_imageui(frame, (int2)(x, y)).s0\n"
    "#else\n"
    "#define FRAME global const uchar *\n"
    "#define PIXEL(x, y) frame[y * pitch + x]\n"
    "#endif\n"
    "kernel void add_up(FRAME frame, int width, int pitch, global uint *total) {\n"
    "  const int y = get_global_id(0);\n"
    "  uint sum = 0;\n"
    "  for (int x = 0; x < width; x++)\n"
    "    sum += PIXEL(x, y);\n"
    "  atomic_add(total, sum);\n"
    "}\n";

/* What the application has anyway. */
typedef struct {
  cl_device_id device;
  gboolean images; /* the faster storage on a GPU; buffers are on a CPU */
  cl_context context;
  cl_command_queue queue;
  cl_kernel kernel;
  cl_mem total;
} Compute;

static void require(gboolean holds, const gchar *complaint) {
  if (holds)
    return;
  g_printerr("%s\n", complaint);
  exit(EXIT_FAILURE);
}

static void require_no(const GError *error) {
  require(!error, error ? error->message : NULL);
}

static cl_device_id find_device(cl_device_type type) {
  cl_platform_id platforms[16];
  cl_uint count = 0;
  cl_device_id device = NULL;
  clGetPlatformIDs(G_N_ELEMENTS(platforms), platforms, &count);
  for (cl_uint i = 0; i < MIN(count, G_N_ELEMENTS(platforms)); i++)
    if (clGetDeviceIDs(platforms[i], type, 1, &device, NULL) == CL_SUCCESS)
      return device;
  return NULL;
}

static Compute compute_new(void) {
  Compute self = {.device = find_device(CL_DEVICE_TYPE_GPU)};
  self.images = self.device != NULL;
  if (!self.device)
    self.device = find_device(CL_DEVICE_TYPE_ALL);
  require(self.device != NULL, "There is no OpenCL device.");

  self.context = clCreateContext(NULL, 1, &self.device, NULL, NULL, NULL);
  self.queue = clCreateCommandQueue(self.context, self.device, 0, NULL);
  self.total = clCreateBuffer(self.context, CL_MEM_READ_WRITE, sizeof(cl_uint), NULL, NULL);
  const char *text = source;
  cl_program program = clCreateProgramWithSource(self.context, 1, &text, NULL, NULL);
  clBuildProgram(program, 1, &self.device, self.images ? "-DIMAGE" : "", NULL, NULL);
  self.kernel = clCreateKernel(program, "add_up", NULL);
  require(self.queue && self.total && self.kernel, "OpenCL could not be set up.");
  clReleaseProgram(program);
  return self;
}

static void compute_clear(Compute *self) {
  clReleaseMemObject(self->total);
  clReleaseKernel(self->kernel);
  clReleaseCommandQueue(self->queue);
  clReleaseContext(self->context);
}

/* The blocking read also makes it safe to free the view. */
static cl_uint add_up(const Compute *self, const GstClView *view) {
  const size_t rows = view->height;
  const cl_int pitch = (cl_int)view->pitch;
  cl_uint sum = 0;
  const gboolean failed =
      clSetKernelArg(self->kernel, 0, sizeof(cl_mem), &view->mem) ||
      clSetKernelArg(self->kernel, 1, sizeof view->width, &view->width) ||
      clSetKernelArg(self->kernel, 2, sizeof pitch, &pitch) ||
      clSetKernelArg(self->kernel, 3, sizeof(cl_mem), &self->total) ||
      clEnqueueFillBuffer(self->queue, self->total, &sum, sizeof sum, 0, sizeof sum, 0, NULL,
                          NULL) ||
      clEnqueueNDRangeKernel(self->queue, self->kernel, 1, NULL, &rows, NULL, 0, NULL, NULL) ||
      clEnqueueReadBuffer(self->queue, self->total, CL_TRUE, 0, sizeof sum, &sum, 0, NULL, NULL);
  require(!failed, "The kernel could not be run.");
  return sum;
}

/* NULL at the end of the stream. An error does not wake appsink, so look at the bus between
 * waits. */
static GstSample *pull(GstElement *pipeline) {
  g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "out");
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  for (;;) {
    GstSample *sample = gst_app_sink_try_pull_sample(GST_APP_SINK(sink), 100 * GST_MSECOND);
    g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR);
    g_autoptr(GError) error = NULL;
    if (message)
      gst_message_parse_error(message, &error, NULL);
    require_no(error);
    if (sample || gst_app_sink_is_eos(GST_APP_SINK(sink)))
      return sample;
  }
}

int main(int argc, char **argv) {
  gst_init(&argc, &argv);
  gst_cl_register_elements(NULL);
  Compute compute = compute_new();

  g_autoptr(GError) error = NULL;
  g_autoptr(GstClContext) context =
      gst_cl_context_new_wrapped(compute.context, compute.device, &error);
  require_no(error);
  g_autofree gchar *description = g_strdup_printf(
      "videotestsrc pattern=ball num-buffers=5 ! video/x-raw,format=GRAY8,width=642,height=480"
      " ! clsobel norm=l1 storage=%s ! appsink name=out sync=false max-buffers=2",
      compute.images ? "image" : "buffer");
  g_autoptr(GstElement) pipeline = gst_parse_launch(description, &error);
  require_no(error);
  g_autoptr(GstContext) offer = gst_cl_context_to_gst_context(context, TRUE);
  gst_element_set_context(pipeline, offer);

  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  for (GstSample *sample; (sample = pull(pipeline)); gst_sample_unref(sample)) {
    g_autoptr(GstClView) view = gst_cl_view_new(
        context, sample, compute.images ? CL_MEM_OBJECT_IMAGE2D : CL_MEM_OBJECT_BUFFER, &error);
    require_no(error);
    g_print("edges: %u\n", add_up(&compute, view));
  }
  gst_element_set_state(pipeline, GST_STATE_NULL);

  g_autofree gchar *device = NULL;
  guint64 uploads = 0;
  guint64 downloads = 0;
  g_object_get(context, "device-name", &device, "uploads", &uploads, "downloads", &downloads, NULL);
  g_print("%s: %" G_GUINT64_FORMAT " uploads, %" G_GUINT64_FORMAT " downloads\n", device, uploads,
          downloads);
  compute_clear(&compute);
  return EXIT_SUCCESS;
}
