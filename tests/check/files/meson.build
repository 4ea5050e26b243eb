# SPDX-License-Identifier: LGPL-2.1-or-later
suites += {'pictures': {'main': files('pictures.c'), 'storages': ['buffer']}}
suites += {'originals': {'main': files('originals.c'), 'storages': ['buffer'],
  'dependencies': internal_dep}}
