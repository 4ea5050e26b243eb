# SPDX-License-Identifier: LGPL-2.1-or-later
sources += files(
  'cut.c',
  'modelfile.c',
  'parts.c',
  'pattern.c',
  'relief.c',
  'search.c',
)
elements += ['fixture', 'locate']
