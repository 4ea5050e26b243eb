/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <tiffio.h>

#include "files/picture/reading.h"

/* Reads the pixels of the current page, whose size was accepted. */
void gst_cl_read_tiff_page(GstClReading *reading, TIFF *tiff);
