# SPDX-License-Identifier: LGPL-2.1-or-later
sources += files(
  'camerafile.c',
  'hogfile.c',
  'hoggeometry.c',
  'hogmodel.c',
  'linefile.c',
  'noveltyfile.c',
  'originalfile.c',
  'pair.c',
  'referencefile.c',
  'wholefile.c',
)
dependencies += yaml_dep
subdir('picture')
