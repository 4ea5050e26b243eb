# SPDX-License-Identifier: LGPL-2.1-or-later
sources += files(
  'analyser.c',
  'apply.c',
  'detector.c',
  'filter.c',
  'formats.c',
  'pairing.c',
  'partners.c',
  'preset.c',
  'presetfile.c',
  'register.c',
  'transform.c',
)
