/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* zxing-cpp 3 and later, through its C API, which catches the library's exceptions. */
#include <ZXing/ZXingC.h>
#include <stdlib.h>
#include <string.h>

#include "backend.h"

/* Some names also stand for variants that have little protection, or that change the text. */
static ZXing_BarcodeFormat format_of(int format) {
  switch (format) {
  case GST_CL_QRCODE:
    return ZXing_BarcodeFormat_QRCodeModel2;
  case GST_CL_AZTEC:
    return ZXing_BarcodeFormat_AztecCode;
  case GST_CL_CODE39:
    return ZXing_BarcodeFormat_Code39Std;
  case GST_CL_DATABAREXPANDED:
    return ZXing_BarcodeFormat_DataBarExp;
  default:
    return ZXing_BarcodeFormatFromString(gst_cl_code_format_name(format));
  }
}

static uint32_t own_format(const ZXing_Barcode *code, uint32_t wanted) {
  uint32_t related = GST_CL_CODE_FORMATS;
  for (int i = GST_CL_CODE_FORMATS - 1; i >= 0; i--) {
    if (format_of(i) == ZXing_Barcode_format(code))
      return i;
    if (wanted >> i & 1 &&
        ZXing_BarcodeFormatSymbology(format_of(i)) == ZXing_Barcode_symbology(code))
      related = i;
  }
  return related;
}

/* The API gives text without its length. The bytes tell how many NULs there are within it. */
static uint32_t length_of(const ZXing_Barcode *code, const char *text) {
  int count = 0;
  uint8_t *bytes = ZXing_Barcode_bytes(code, &count);
  size_t length = strlen(text);
  const int is_one_byte_text = !ZXing_Barcode_hasECI(code) ||
                               (count > 4 && length > 1 && !strncmp(text, (char *)bytes, count));
  for (int i = 0; is_one_byte_text && i < count; i++)
    if (bytes[i] == 0)
      length += 1 + strlen(text + length + 1);
  ZXing_free(bytes);
  return (uint32_t)length;
}

static void send(const GstClCodeRequest *request, const ZXing_Barcode *code) {
  char *text = ZXing_Barcode_text(code);
  const ZXing_Position at = ZXing_Barcode_position(code);
  if (text)
    send_code(request,
              (GstClCodeAnswer){length_of(code, text),
                                own_format(code, request->formats),
                                ZXing_Barcode_contentType(code) == ZXing_ContentType_GS1,
                                {{at.topLeft.x, at.topLeft.y},
                                 {at.topRight.x, at.topRight.y},
                                 {at.bottomRight.x, at.bottomRight.y},
                                 {at.bottomLeft.x, at.bottomLeft.y}}},
              text);
  ZXing_free(text);
}

void read_codes(const GstClCodeRequest *request, uint8_t *pixels) {
  ZXing_BarcodeFormat formats[GST_CL_CODE_FORMATS];
  int count = 0;
  for (int i = 0; i < GST_CL_CODE_FORMATS; i++)
    if (request->formats >> i & 1)
      formats[count++] = format_of(i);

  ZXing_ReaderOptions *options = ZXing_ReaderOptions_new();
  ZXing_ReaderOptions_setFormats(options, formats, count);
  ZXing_ReaderOptions_setTextMode(options, ZXing_TextMode_Plain);
  ZXing_ReaderOptions_setTryDownscale(options, false);
  ZXing_ReaderOptions_setTryInvert(options, false);
  ZXing_ImageView *view =
      ZXing_ImageView_new(pixels, request->width, request->height, ZXing_ImageFormat_Lum, 0, 0);
  ZXing_Barcodes *codes = view ? ZXing_ReadBarcodes(view, options) : NULL;
  for (int i = 0; codes && i < ZXing_Barcodes_size(codes); i++)
    if (ZXing_Barcode_isValid(ZXing_Barcodes_at(codes, i)))
      send(request, ZXing_Barcodes_at(codes, i));
  ZXing_Barcodes_delete(codes);
  ZXing_ImageView_delete(view);
  ZXing_ReaderOptions_delete(options);
}
