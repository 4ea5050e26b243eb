/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Calls zxing-cpp 1.4 and later. Its C API is optional, and cuts a text off at a NUL. */
#define ZX_USE_UTF8
#include <ZXing/ReadBarcode.h>

#include "backend.h"
#include "windows.h"

#if ZXING_MINOR_VERSION >= 202
using Options = ZXing::ReaderOptions;
#else
using Options = ZXing::DecodeHints;
#endif
#if ZXING_MINOR_VERSION >= 300
using Code = ZXing::Barcode;
#else
using Code = ZXing::Result;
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
#if ZXING_MINOR_VERSION >= 300
  /* These names also stand for variants that have little protection, or that change the text. */
  switch (format) {
  case GST_CL_QRCODE:
    return ZXing::BarcodeFormat::QRCodeModel2;
  case GST_CL_AZTEC:
    return ZXing::BarcodeFormat::AztecCode;
  case GST_CL_CODE39:
    return ZXing::BarcodeFormat::Code39Std;
  case GST_CL_DATABAREXPANDED:
    return ZXing::BarcodeFormat::DataBarExp;
  default:
    break;
  }
#endif
  return ZXing::BarcodeFormatFromString(gst_cl_code_format_name(format));
}

/* GST_CL_CODE_FORMATS if it is none of ours. */
static uint32_t own_format(const Code &code, [[maybe_unused]] uint32_t wanted) {
  uint32_t related = GST_CL_CODE_FORMATS;
  for (int i = GST_CL_CODE_FORMATS - 1; i >= 0; i--) {
    if (format_of(i) == code.format())
      return i;
#if ZXING_MINOR_VERSION >= 300
    if (wanted >> i & 1 && ZXing::Symbology(format_of(i)) == code.symbology())
      related = i;
#endif
  }
  return related;
}

/* Without an ECI, the library guesses Shift JIS for some bytes, which only QR codes use. */
static std::string decode(const Code &code, uint32_t format) {
  const std::string bytes(code.bytes().begin(), code.bytes().end());
  if (code.hasECI() || format == GST_CL_QRCODE || format == GST_CL_MICROQRCODE ||
      code.text() == bytes)
    return code.text();
  std::string from_latin1;
  for (const uint8_t byte : code.bytes())
    from_latin1 += byte < 0x80 ? std::string{char(byte)}
                               : std::string{char(0xc0 | byte >> 6), char(byte & 0xbf)};
  return from_latin1;
}

/* The same in every version, so that an upgrade changes no verdict. Empty if it is to be ignored.
 */
static std::string text_of(const Code &code, uint32_t format) {
  const std::string text = decode(code, format);
#if ZXING_MINOR_VERSION >= 300
  if (format == GST_CL_UPCE)
    return code.extra("UPCE");
#elif ZXING_MINOR_VERSION < 200
  /* This version loses what follows a "%". */
  if (format == GST_CL_QRCODE && code.contentType() == ZXing::ContentType::GS1 &&
      text.find('%') != text.npos)
    return "";
#endif
  /* An Aztec rune has one byte, and is easily seen in other print. */
  if (code.symbologyIdentifier() == "]zC")
    return "";
  /* A UPC-A code is an EAN-13 that begins with 0. */
  if ((format == GST_CL_UPCA || format == GST_CL_EAN13) && text.size() == 12)
    return "0" + text;
  return format == GST_CL_DATABAR && text.size() == 14 ? "01" + text : text;
}

static void send(const GstClCodeRequest *request, const Code &code, ZXing::PointI origin) {
  uint32_t format = own_format(code, request->formats);
  std::string text = text_of(code, format);
  if (format == GST_CL_UPCA || format == GST_CL_EAN13) {
    format = text[0] == '0' && request->formats >> GST_CL_UPCA & 1 ? GST_CL_UPCA : GST_CL_EAN13;
    text.erase(0, format == GST_CL_UPCA);
  }
  if (text.empty() || !(request->formats >> format & 1))
    return;
  GstClCodeAnswer answer = {uint32_t(text.size()), format,
                            code.contentType() == ZXing::ContentType::GS1 ||
                                format == GST_CL_DATABAR || format == GST_CL_DATABAREXPANDED};
  for (int i = 0; i < 4; i++) {
    answer.corners[i][0] = origin.x + code.position()[i].x;
    answer.corners[i][1] = origin.y + code.position()[i].y;
  }
  send_code(&answer, text.data());
}

static Options options_for(uint32_t wanted) {
#if ZXING_MINOR_VERSION >= 300
  std::vector<ZXing::BarcodeFormat> list;
  for (int i = 0; i < GST_CL_CODE_FORMATS; i++)
    if (wanted >> i & 1)
      list.push_back(format_of(i));
  const ZXing::BarcodeFormats formats(std::move(list));
#else
  ZXing::BarcodeFormats formats;
  for (int i = 0; i < GST_CL_CODE_FORMATS; i++)
    if (wanted >> i & 1)
      formats |= format_of(i);
#endif
  Options options;
  options.setFormats(formats).setTryDownscale(false);
#if ZXING_MINOR_VERSION >= 200
  options.setTryInvert(false).setTextMode(ZXing::TextMode::Plain);
#endif
#if ZXING_MINOR_VERSION < 203
  options.setReturnCodabarStartEnd(true);
#endif
#if ZXING_MINOR_VERSION < 300
  options.setTryCode39ExtendedMode(false);
#endif
  return options;
}

static std::vector<Code> read(const uint8_t *pixels, int width, int height, uint32_t wanted) {
  try {
    return ZXing::ReadBarcodes({pixels, width, height, ZXing::ImageFormat::Lum},
                               options_for(wanted));
  } catch (...) {
    return {};
  }
}

#if ZXING_MINOR_VERSION >= 300
void read_codes(const GstClCodeRequest *request, uint8_t *pixels) {
  for (const Code &code : read(pixels, request->width, request->height, request->formats))
    send(request, code, {});
}
#else
/* Reads the Data Matrix in the window, and paints it white so that the next one can be found. */
static bool take_matrix(const GstClCodeRequest *request, uint8_t *pixels, const Window &window) {
  std::vector<uint8_t> copy(size_t(window.width) * window.height);
  copy_window(request, pixels, &window, copy.data());
  const auto codes = read(copy.data(), window.width, window.height, 1U << GST_CL_DATAMATRIX);
  bool has_painted = false;
  for (const Code &code : codes) {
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
    for (const Code &code : read(pixels, request->width, request->height, others))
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
#endif
