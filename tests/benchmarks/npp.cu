/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times NVIDIA's NPP on frames that are on the device already.
 *
 * Usage: bench-npp FRAMES.raw WIDTH HEIGHT FOLDER
 *
 * It prints JSON: for each work, the microseconds of one call among many that are queued back to
 * back. The first frame's result goes to FOLDER/WORK. */
#include <npp.h>

#include <algorithm>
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

static float median_time(const std::function<NppStatus(int)> &call) {
  const int batch = 20;
  cudaEvent_t start, end;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  std::vector<float> times(31);
  for (float &time : times) {
    check(cudaEventRecord(start));
    for (int i = batch - 1; i >= 0; i--)
      check(call(i));
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    check(cudaEventElapsedTime(&time, start, end));
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2] * 1000 / batch;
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

int main(int argc, char **argv) {
  const std::vector<std::string> args(argv, argv + argc);
  const NppiSize size = {std::stoi(args.at(2)), std::stoi(args.at(3))};
  const int width = size.width;
  const size_t pixels = (size_t)width * size.height;
  std::vector<char> host(2 * pixels);
  std::vector<Npp8u *> frames;
  for (std::ifstream file(args.at(1), std::ios::binary); file.read(host.data(), pixels);) {
    frames.push_back(allocate<Npp8u>(pixels));
    check(cudaMemcpy(frames.back(), host.data(), pixels, cudaMemcpyHostToDevice));
  }

  const NppStreamContext stream = default_stream();
  size_t scratch_size;
  check(nppiMinMaxIndxGetBufferHostSize_8u_C1R_Ctx(size, &scratch_size, stream));
  Npp8u *scratch = allocate<Npp8u>(scratch_size);
  Npp8u *out = allocate<Npp8u>(2 * pixels);
  NppiPoint *places = allocate<NppiPoint>(2);
  const auto frame = [&](int i) { return frames[i % frames.size()]; };
  const char *separator = "{";
  const auto report = [&](const char *work, size_t bytes,
                          const std::function<NppStatus(int)> &call) {
    printf("%s\"%s\": %f", separator, work, median_time(call));
    separator = ", ";
    check(cudaMemcpy(host.data(), out, bytes, cudaMemcpyDeviceToHost));
    std::ofstream(args.at(4) + "/" + work, std::ios::binary).write(host.data(), bytes);
  };

  for (const NppiMaskSize mask : {NPP_MASK_SIZE_3_X_3, NPP_MASK_SIZE_5_X_5})
    report(mask == NPP_MASK_SIZE_3_X_3 ? "sobel3" : "sobel5", 2 * pixels, [&](int i) {
      return nppiGradientVectorSobelBorder_8u16s_C1R_Ctx(
          frame(i), width, size, {0, 0}, nullptr, 0, nullptr, 0, (Npp16s *)out, 2 * width, nullptr,
          0, size, mask, nppiNormL2, NPP_BORDER_REPLICATE, stream);
    });
  report("minmax", 2, [&](int i) {
    return nppiMinMaxIndx_8u_C1R_Ctx(frame(i), width, size, out, out + 1, places, places + 1,
                                     scratch, stream);
  });
  report("difference", pixels, [&](int i) {
    return nppiAbsDiff_8u_C1R_Ctx(frame(i), width, frames.back(), width, out, width, size, stream);
  });
  printf("}\n");
}
