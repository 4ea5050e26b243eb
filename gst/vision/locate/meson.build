# SPDX-License-Identifier: LGPL-2.1-or-later
sources += files(
  'cut.c',
  'gradients.c',
  'modelfile.c',
  'parts.c',
  'pattern.c',
  'search.c',
  'symmetry.c',
  'touching.c',
)
elements += ['fixture', 'locate']
