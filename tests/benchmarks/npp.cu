/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times NVIDIA's NPP on the same work as the elements.
 *
 * Usage: bench-npp host|device FRAMES.raw WIDTH HEIGHT FOLDER
 *
 * It prints JSON with the microseconds for each work, and writes the first frame's result to
 * FOLDER/WORK. "host" is from a frame in pinned memory to a result there. "device" is one call
 * among many that are queued back to back, on frames that are on the device already. */
#include <npp.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <functional>
#include <string>
#include <vector>

static void check(int status) {
  if (status != 0) {
    fprintf(stderr, "CUDA or NPP failed with %d\n", status);
    exit(1);
  }
}

template <class T> static T *allocate(size_t count) {
  T *memory;
  check(cudaMalloc(&memory, count * sizeof(T)));
  return memory;
}

static float median(std::vector<float> times) {
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

/* These time a call that is given a frame's number, and end with frame 0. */
using Call = std::function<void(int)>;

static float time_to_host(const Call &call) {
  std::vector<float> times(200);
  for (int i = times.size() - 1; i >= 0; i--) {
    const auto start = std::chrono::steady_clock::now();
    call(i);
    check(cudaDeviceSynchronize());
    times[i] =
        std::chrono::duration<float, std::micro>(std::chrono::steady_clock::now() - start).count();
  }
  return median(times);
}

static float time_on_device(const Call &call) {
  const int batch = 20;
  cudaEvent_t start, end;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  std::vector<float> times(31);
  for (float &time : times) {
    check(cudaEventRecord(start));
    for (int i = batch - 1; i >= 0; i--)
      call(i);
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    check(cudaEventElapsedTime(&time, start, end));
  }
  return median(times) * 1000 / batch;
}

static NppStreamContext default_stream() {
  cudaDeviceProp device;
  check(cudaGetDeviceProperties(&device, 0));
  NppStreamContext context = {};
  context.nMultiProcessorCount = device.multiProcessorCount;
  context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
  context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
  context.nSharedMemPerBlock = device.sharedMemPerBlock;
  context.nCudaDevAttrComputeCapabilityMajor = device.major;
  context.nCudaDevAttrComputeCapabilityMinor = device.minor;
  return context;
}

namespace {

struct Bench {
  NppiSize size;
  std::string folder;
  int width = size.width;
  size_t pixels = (size_t)width * size.height;
  NppStreamContext stream = default_stream();
  std::vector<Npp8u *> on_host, on_device;
  Npp8u *in = allocate<Npp8u>(pixels), *out = allocate<Npp8u>(pixels);
  Npp16s *wide = allocate<Npp16s>(pixels);
  Npp8u *scratch = allocate<Npp8u>(32 * pixels); /* more than any of the calls asks for */
  Npp8u *result = pinned(2 * pixels);
  const char *separator = "{";

  static Npp8u *pinned(size_t bytes) {
    Npp8u *memory;
    check(cudaMallocHost(&memory, bytes));
    return memory;
  }

  void load(const std::string &path) {
    std::ifstream file(path, std::ios::binary);
    for (Npp8u *frame; file.read((char *)(frame = pinned(pixels)), pixels);) {
      on_host.push_back(frame);
      on_device.push_back(allocate<Npp8u>(pixels));
      check(cudaMemcpy(on_device.back(), frame, pixels, cudaMemcpyHostToDevice));
    }
  }

  void report(const char *work, float time, size_t bytes) {
    printf("%s\"%s\": %f", separator, work, time);
    separator = ", ";
    std::ofstream(folder + "/" + work, std::ios::binary).write((char *)result, bytes);
  }

  void sobel(const Npp8u *frame, NppiMaskSize mask, NppiNorm norm) {
    check(nppiGradientVectorSobelBorder_8u16s_C1R_Ctx(frame, width, size, {0, 0}, nullptr, 0,
                                                      nullptr, 0, wide, 2 * width, nullptr, 0, size,
                                                      mask, norm, NPP_BORDER_REPLICATE, stream));
  }

  void minmax(const Npp8u *frame) {
    NppiPoint *points = (NppiPoint *)(out + 8);
    check(nppiMinMaxIndx_8u_C1R_Ctx(frame, width, size, out, out + 1, points, points + 1, scratch,
                                    stream));
  }

  void difference(const Npp8u *frame, const Npp8u *other) {
    check(nppiAbsDiff_8u_C1R_Ctx(frame, width, other, width, out, width, size, stream));
  }

  /* As in opencv.cpp, but it only counts the regions. The background is one of NPP's. */
  void anomaly(const Npp8u *frame, Npp32u *labels) {
    Npp8u *plane = (Npp8u *)wide;
    int count = 0;
    check(nppiFilterBoxBorder_8u_C1R_Ctx(frame, width, size, {0, 0}, plane, width, size, {3, 3},
                                         {1, 1}, NPP_BORDER_REPLICATE, stream));
    difference(frame, plane);
    check(nppiCompareC_8u_C1R_Ctx(out, width, 18, plane, width, size, NPP_CMP_GREATER, stream));
    check(nppiLabelMarkersUF_8u32u_C1R_Ctx(plane, width, labels, 4 * width, size, nppiNormInf,
                                           scratch, stream));
    check(nppiCompressMarkerLabelsUF_32u_C1IR_Ctx(labels, 4 * width, size, pixels, &count, scratch,
                                                  stream));
    check(cudaDeviceSynchronize());
    *result = count - 1;
  }

  void kernels() {
    const auto time = [&](const char *work, const void *output, size_t bytes, auto call) {
      const float time = time_on_device([&](int i) { call(on_device[i % on_device.size()]); });
      check(cudaMemcpy(result, output, bytes, cudaMemcpyDeviceToHost));
      report(work, time, bytes);
    };
    time("sobel3", wide, 2 * pixels,
         [&](Npp8u *frame) { sobel(frame, NPP_MASK_SIZE_3_X_3, nppiNormL2); });
    time("sobel5", wide, 2 * pixels,
         [&](Npp8u *frame) { sobel(frame, NPP_MASK_SIZE_5_X_5, nppiNormL2); });
    time("minmax", out, 2, [&](Npp8u *frame) { minmax(frame); });
    time("difference", out, pixels, [&](Npp8u *frame) { difference(frame, on_device.back()); });
  }

  void pipelines() {
    const auto time = [&](const char *work, size_t bytes, auto call) {
      const float time = time_to_host([&](int i) {
        check(cudaMemcpyAsync(in, on_host[i % on_host.size()], pixels, cudaMemcpyHostToDevice));
        call();
        check(cudaMemcpyAsync(result, out, bytes, cudaMemcpyDeviceToHost));
      });
      report(work, time, std::max(bytes, (size_t)1));
    };
    time("sobel", pixels, [&] {
      sobel(in, NPP_MASK_SIZE_3_X_3, nppiNormL1);
      check(nppiRShiftC_16s_C1IR_Ctx(1, wide, 2 * width, size, stream));
      check(nppiConvert_16s8u_C1R_Ctx(wide, 2 * width, out, width, size, stream));
    });
    time("difference", pixels, [&] { difference(in, on_device.back()); });
    time("minmax", 40, [&] {
      Npp64f *moments = (Npp64f *)(out + 24);
      minmax(in);
      check(nppiMean_StdDev_8u_C1R_Ctx(in, width, size, scratch, moments, moments + 1, stream));
    });
    Npp32u *labels = allocate<Npp32u>(pixels);
    time("anomaly", 0, [&] { anomaly(in, labels); });
  }
};

} // namespace

int main(int argc, char **argv) {
  const std::vector<std::string> args(argv, argv + argc);
  Bench bench = {{std::stoi(args.at(3)), std::stoi(args.at(4))}, args.at(5)};
  bench.load(args.at(2));
  if (args.at(1) == "host")
    bench.pipelines();
  else
    bench.kernels();
  printf("}\n");
}
