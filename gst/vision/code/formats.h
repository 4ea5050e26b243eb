/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kinds of code. A set of them has a bit for each. */
#pragma once

typedef enum {
  GST_CL_DATAMATRIX,
  GST_CL_QRCODE,
  GST_CL_MICROQRCODE,
  GST_CL_AZTEC,
  GST_CL_PDF417,
  GST_CL_CODE128,
  GST_CL_CODE39,
  GST_CL_CODE93,
  GST_CL_EAN13,
  GST_CL_EAN8,
  GST_CL_UPCA,
  GST_CL_UPCE,
  GST_CL_ITF,
  GST_CL_CODABAR,
  GST_CL_DATABAR,
  GST_CL_DATABAREXPANDED,
  GST_CL_CODE_FORMATS
} GstClCodeFormat;

/* Those with error correction. */
#define GST_CL_MATRIX_CODES ((1U << GST_CL_CODE128) - 1)

/* The others are easily seen in a piece of another code, or in print. */
#define GST_CL_USUAL_CODES (((1U << GST_CL_UPCA) - 1) & ~(1U << GST_CL_MICROQRCODE))

/* zxing-cpp knows these names too. */
static inline const char *gst_cl_code_format_name(int format) {
  static const char *const names[] = {"datamatrix", "qrcode",  "microqrcode", "aztec",
                                      "pdf417",     "code128", "code39",      "code93",
                                      "ean13",      "ean8",    "upca",        "upce",
                                      "itf",        "codabar", "databar",     "databarexpanded"};
  return names[format];
}
