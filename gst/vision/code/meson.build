# SPDX-License-Identifier: LGPL-2.1-or-later
sources += files('../../base/reader.c')
sources += files('decoder.c', 'formats.c', 'gs1.c', 'history.c', 'prepare.c', 'search.c')
elements += 'code'

# What gst/meson.build makes clinspect-zxing of. clcode is there without it, and says what is missing.
zxing_dep = dependency('zxing', version: '>= 1.4', required: get_option('zxing'),
  include_type: 'system')
zxing_sources = []
zxing_arguments = []
if zxing_dep.found() and add_languages('cpp', native: false, required: get_option('zxing'))
  zxing_sources = files('zxing/backend.cpp', 'zxing/main.c', 'zxing/windows.c')
  numbers = zxing_dep.version().split('.')
  zxing_arguments = ['-std=c++17', '-Wno-missing-field-initializers',
    '-DZXING_MINOR_VERSION=@0@'.format(100 * numbers[0].to_int() + numbers[1].to_int())]
endif
