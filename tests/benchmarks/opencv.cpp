/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times OpenCV on the same work as the elements, from a frame in host memory to a result there.
 *
 * Usage: bench-opencv WORK cpu|opencl FRAMES.raw WIDTH HEIGHT SECONDS OUTPUT
 *
 * It prints JSON, and writes the first frame's result to OUTPUT: pixels, or numbers as text. The
 * work "model" only writes the people detector there. */
#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>
#include <opencv2/core/ocl.hpp>
#include <opencv2/imgproc.hpp>
#include <opencv2/objdetect.hpp>

namespace {

struct Result {
  cv::Mat pixels;
  std::vector<double> numbers;
};

cv::HOGDescriptor people() {
  cv::HOGDescriptor hog;
  hog.setSVMDetector(cv::HOGDescriptor::getDefaultPeopleDetector());
  return hog;
}

void upload(const cv::Mat &frame, cv::Mat &in) {
  in = frame;
}

void upload(const cv::Mat &frame, cv::UMat &in) {
  frame.copyTo(in);
}

void download(const cv::Mat &out, cv::Mat &pixels) {
  pixels = out;
}

void download(const cv::UMat &out, cv::Mat &pixels) {
  out.copyTo(pixels);
}

/* Image is cv::Mat or cv::UMat. All of them live from frame to frame, so nothing is allocated. */
template <class Image> class Worker {
public:
  Worker(std::string work, const cv::Mat &good) : work(std::move(work)) {
    upload(good, reference);
  }

  const Result &run(const cv::Mat &frame) {
    upload(frame, in);
    if (work == "sobel")
      sobel();
    else if (work == "difference")
      difference();
    else if (work == "minmax")
      minmax();
    else if (work == "anomaly")
      anomaly();
    else if (work == "hog")
      hog.detectMultiScale(in, boxes, 0, cv::Size(8, 8), cv::Size(), 1.05);
    else
      windows(frame);
    return result;
  }

private:
  void sobel() {
    cv::Sobel(in, a, CV_16S, 1, 0, 3, 1, 0, cv::BORDER_REPLICATE);
    cv::Sobel(in, b, CV_16S, 0, 1, 3, 1, 0, cv::BORDER_REPLICATE);
    cv::convertScaleAbs(a, c, 0.5);
    cv::convertScaleAbs(b, d, 0.5);
    cv::add(c, d, out);
    download(out, result.pixels);
  }

  void difference() {
    cv::absdiff(in, reference, out);
    download(out, result.pixels);
  }

  void minmax() {
    result.numbers.resize(2);
    cv::Point low;
    cv::Point high;
    cv::minMaxLoc(in, result.numbers.data(), &result.numbers[1], &low, &high);
    cv::Scalar mean;
    cv::Scalar deviation;
    cv::meanStdDev(in, mean, deviation);
  }

  /* This mean includes the pixel, which takes a ninth off the element's threshold of 20. */
  void anomaly() {
    cv::blur(in, a, cv::Size(3, 3), cv::Point(-1, -1), cv::BORDER_REPLICATE);
    cv::absdiff(in, a, b);
    cv::threshold(b, out, 18, 255, cv::THRESH_BINARY);
    result.numbers = {cv::connectedComponentsWithStats(out, labels, stats, centres) - 1.0};
  }

  /* x, y and score of every window of the frame as it is. */
  void windows(const cv::Mat &frame) {
    std::vector<cv::Point> corners;
    std::vector<double> scores;
    hog.detect(frame, corners, scores, -1000, cv::Size(8, 8));
    result.numbers.clear();
    for (size_t i = 0; i < corners.size(); i++)
      result.numbers.insert(result.numbers.end(),
                            {1.0 * corners[i].x, 1.0 * corners[i].y, scores[i]});
  }

  std::string work;
  Image in, reference, a, b, c, d, out;
  cv::Mat labels, stats, centres;
  cv::HOGDescriptor hog = people();
  std::vector<cv::Rect> boxes;
  Result result;
};

void save(const Result &result, const std::string &path) {
  std::ofstream file(path, std::ios::binary);
  file.write(result.pixels.ptr<char>(), static_cast<std::streamsize>(result.pixels.total()));
  for (const double number : result.numbers)
    file << number << '\n';
}

template <class Image>
double median_time(const std::string &work, const std::vector<cv::Mat> &frames, double seconds,
                   const std::string &output) {
  using Clock = std::chrono::steady_clock;
  Worker<Image> worker(work, frames.back());
  save(worker.run(frames[0]), output);

  std::vector<double> times;
  const auto end = Clock::now() + std::chrono::duration<double>(seconds);
  while (Clock::now() < end || times.size() < 3) {
    const auto start = Clock::now();
    worker.run(frames[times.size() % frames.size()]);
    times.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

} // namespace

int main(int argc, char **argv) {
  const std::vector<std::string> args(argv, argv + argc);
  const std::string &work = args.at(1);
  if (work == "model") {
    people().save(args.back());
    return 0;
  }

  std::vector<cv::Mat> frames;
  std::ifstream file(args.at(3), std::ios::binary);
  for (cv::Mat frame(std::stoi(args.at(5)), std::stoi(args.at(4)), CV_8U);
       file.read(frame.ptr<char>(), static_cast<std::streamsize>(frame.total()));)
    frames.push_back(frame.clone());

  const bool opencl = args.at(2) == "opencl";
  cv::ocl::setUseOpenCL(opencl);
  const double median =
      (opencl ? median_time<cv::UMat> : median_time<cv::Mat>)(work, frames, std::stod(args.at(6)),
                                                              args.at(7));
  std::cout << R"({"median": )" << median << R"(, "version": ")" CV_VERSION R"(", "threads": )"
            << cv::getNumThreads() << R"(, "device": ")"
            << (opencl ? cv::ocl::Device::getDefault().name() : "") << "\"}\n";
  return 0;
}
