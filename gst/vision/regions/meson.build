# SPDX-License-Identifier: LGPL-2.1-or-later
sources += files(
  'area.c',
  'moments.c',
  'rank.c',
  'regions.c',
  'room.c',
)
elements += ['anomaly', 'kernel', 'threshold']
