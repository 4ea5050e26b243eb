# SPDX-License-Identifier: LGPL-2.1-or-later
sources += files(
  'analyser.c',
  'apply.c',
  'depth.c',
  'description.c',
  'detector.c',
  'filter.c',
  'flights.c',
  'formats.c',
  'negotiation.c',
  'numbers.c',
  'pairing.c',
  'partners.c',
  'preset.c',
  'presetfile.c',
  'register.c',
  'runner.c',
  'transform.c',
  'upstream.c',
  'value.c',
)
sources += files('../vision/health/blank.c', '../vision/health/frozen.c')
elements += 'health'
