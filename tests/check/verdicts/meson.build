# SPDX-License-Identifier: LGPL-2.1-or-later
suites += {
  'missed': {'main': files('missed.c'), 'storages': ['buffer'], 'sources': files('judged.c'),
    'dependencies': clinspect_dep},
  'rules': {'main': files('rules.c'), 'storages': ['buffer'], 'sources': files('judged.c'),
    'dependencies': clinspect_dep},
}
