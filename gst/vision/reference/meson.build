# SPDX-License-Identifier: LGPL-2.1-or-later
sources += files(
  'align.c',
  'comparison.c',
  'flex.c',
  'intake.c',
  'leeway.c',
  'lighting.c',
  'reference.c',
  'source.c',
)
elements += 'absdiff'
