# SPDX-License-Identifier: LGPL-2.1-or-later
sources += files(
  'hoggroup.c',
  'hogpyramid.c',
  'hogscan.c',
)
elements += 'hogdetect'
