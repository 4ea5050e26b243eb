# SPDX-License-Identifier: LGPL-2.1-or-later
sources += files(
  'bmp.c',
  'gif.c',
  'gstreamer.c',
  'jpeg.c',
  'load.c',
  'pixbuf.c',
  'planes.c',
  'png.c',
  'pnm.c',
  'reading.c',
  'sample.c',
  'tiff.c',
  'tiffpage.c',
  'webp.c',
)
dependencies += [
  cc.find_library('gif', has_headers: 'gif_lib.h'),
  dependency('gdk-pixbuf-2.0'),
  dependency('libjpeg'),
  dependency('libpng'),
  dependency('libtiff-4', version: '>= 4.5'),
  dependency('libwebp'),
]
