# SPDX-License-Identifier: LGPL-2.1-or-later
sources += files(
  'align.c',
  'lighting.c',
  'reference.c',
)
elements += 'absdiff'
