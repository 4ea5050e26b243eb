/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* zxing-cpp 1.4 to 2.3, which have no stable C API. */
#define ZX_USE_UTF8
#include <ZXing/ReadBarcode.h>

#include "backend.h"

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

static void send(const GstClCodeRequest *request, const ZXing::Result &code) {
  const std::string text = code.text();
  GstClCodeAnswer answer = {uint32_t(text.size()), 0,
                            code.contentType() == ZXing::ContentType::GS1};
  while (answer.format < GST_CL_CODE_FORMATS && format_of(int(answer.format)) != code.format())
    answer.format++;
  for (int i = 0; i < 4; i++) {
    answer.corners[i][0] = code.position()[i].x;
    answer.corners[i][1] = code.position()[i].y;
  }
  send_code(request, answer, text.data());
}

void read_codes(const GstClCodeRequest *request, const uint8_t *pixels) try {
  ZXing::BarcodeFormats formats;
  for (int i = 0; i < GST_CL_CODE_FORMATS; i++)
    if (request->formats >> i & 1)
      formats |= format_of(i);
  Options options;
  options.setFormats(formats).setTryDownscale(false);
#if ZXING_MINOR_VERSION >= 200
  options.setTryInvert(false).setTextMode(ZXing::TextMode::Plain);
#endif
  for (const ZXing::Result &code : ZXing::ReadBarcodes(
           {pixels, request->width, request->height, ZXing::ImageFormat::Lum}, options))
    if (code.isValid())
      send(request, code);
} catch (...) {
  return;
}
