/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* zxing-cpp 1.4 to 2.3, which have no stable C API. */
#define ZX_USE_UTF8
#include <ZXing/ReadBarcode.h>

#include "backend.h"
#include "windows.h"

#if ZXING_MINOR_VERSION >= 202
using Options = ZXing::ReaderOptions;
#else
using Options = ZXing::DecodeHints;
#endif

#if ZXING_MINOR_VERSION < 200
/* This takes the place of the library's own, which aborts when ReadBarcodes() meets the same
 * barcode twice. Its scanner asks whether a single row belongs to a code that it has. */
bool ZXing::Result::operator==(const Result &other) const {
  if (format() != other.format() || bytes() != other.bytes())
    return false;
  if (BarcodeFormats(BarcodeFormat::MatrixCodes).testFlag(format()))
    return IsInside(Center(other.position()), position());
  const PointI start = position().topLeft();
  const int length = maxAbsComponent(start - position().bottomRight());
  return maxAbsComponent(other.position().topLeft() - start) < length / 2 ||
         maxAbsComponent(other.position().bottomLeft() - start) < length / 2;
}
#endif

static ZXing::BarcodeFormat format_of(int format) {
  return ZXing::BarcodeFormatFromString(gst_cl_code_format_name(format));
}

static void send(const GstClCodeRequest *request, const ZXing::Result &code, ZXing::PointI origin) {
  const std::string text = code.text();
  GstClCodeAnswer answer = {uint32_t(text.size()), 0,
                            code.contentType() == ZXing::ContentType::GS1};
  while (answer.format < GST_CL_CODE_FORMATS && format_of(int(answer.format)) != code.format())
    answer.format++;
  for (int i = 0; i < 4; i++) {
    answer.corners[i][0] = origin.x + code.position()[i].x;
    answer.corners[i][1] = origin.y + code.position()[i].y;
  }
  send_code(request, answer, text.data());
}

static ZXing::Results read(const uint8_t *pixels, int width, int height, uint32_t wanted) {
  ZXing::BarcodeFormats formats;
  for (int i = 0; i < GST_CL_CODE_FORMATS; i++)
    if (wanted >> i & 1)
      formats |= format_of(i);
  Options options;
  options.setFormats(formats).setTryDownscale(false);
#if ZXING_MINOR_VERSION >= 200
  options.setTryInvert(false).setTextMode(ZXing::TextMode::Plain);
#endif
  try {
    return ZXing::ReadBarcodes({pixels, width, height, ZXing::ImageFormat::Lum}, options);
  } catch (...) {
    return {};
  }
}

/* Reads the Data Matrix in the window, and paints it white so that the next one can be found. */
static bool take_matrix(const GstClCodeRequest *request, uint8_t *pixels, const Window &window) {
  std::vector<uint8_t> copy(size_t(window.width) * window.height);
  copy_window(request, pixels, &window, copy.data());
  const auto codes = read(copy.data(), window.width, window.height, 1U << GST_CL_DATAMATRIX);
  bool has_painted = false;
  for (const ZXing::Result &code : codes) {
    send(request, code, {window.x, window.y});
    for (int y = std::max(window.y, 0); y < std::min(window.y + window.height, request->height);
         y++)
      for (int x = window.x; x < window.x + window.width; x++)
        if (IsInside(ZXing::PointI{x - window.x, y - window.y}, code.position())) {
          has_painted |= pixels[size_t(y) * request->width + x] != 255;
          pixels[size_t(y) * request->width + x] = 255;
        }
  }
  return has_painted;
}

void read_codes(const GstClCodeRequest *request, uint8_t *pixels) try {
  const uint32_t others = request->formats & ~(1U << GST_CL_DATAMATRIX);
  if (others)
    for (const ZXing::Result &code : read(pixels, request->width, request->height, others))
      send(request, code, {});
  if (others == request->formats)
    return;
  Window windows[MOST_WINDOWS];
  const int count = choose_windows(request, pixels, windows);
  for (int i = 0; i < count; i++)
    while (take_matrix(request, pixels, windows[i]))
      continue;
} catch (...) {
  return;
}
