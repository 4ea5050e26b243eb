# SPDX-License-Identifier: LGPL-2.1-or-later
sources += files(
  'align.c',
  'comparison.c',
  'flex.c',
  'headroom.c',
  'import.c',
  'lighting.c',
  'provider.c',
  'reference.c',
)
elements += 'absdiff'
