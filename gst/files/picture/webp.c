/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <webp/decode.h>

#include "files/picture/reading.h"

#define LOSSLESS 2

void gst_cl_read_webp(GstClReading *reading) {
  GstClPicture *picture = reading->picture;
  WebPBitstreamFeatures header;
  if (WebPGetFeatures(reading->data, reading->size, &header) != VP8_STATUS_OK) {
    gst_cl_reading_corrupt(reading, "its header is broken");
    return;
  }
  if (header.has_animation) {
    gst_cl_reading_refuse(reading, "is an animated WebP. Save one frame of it.");
    return;
  }
  if (!gst_cl_reading_offer_size(reading, header.width, header.height) ||
      !gst_cl_reading_allocate(reading, header.has_alpha ? 4 : 3, 8))
    return;

  const gsize stride = gst_cl_picture_row_bytes(picture);
  picture->lossy = header.format != LOSSLESS;
  if (!(header.has_alpha ? WebPDecodeRGBAInto : WebPDecodeRGBInto)(
          reading->data, reading->size, picture->samples, stride * picture->height, (gint)stride))
    gst_cl_reading_corrupt(reading, "its pixels cannot be decoded");
}
