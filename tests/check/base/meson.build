# SPDX-License-Identifier: LGPL-2.1-or-later
suites += {
  'blind': {'main': files('blind.c'), 'storages': ['buffer']},
  'core': {'main': files('core.c')},
  'flight': {'main': files('flight.c'), 'poses': ['gpu', 'integrated']},
  'preset': {'main': files('preset.c'), 'storages': ['buffer']},
  'settings': {
    'main': files('settings.c'), 'storages': ['buffer'], 'sources': judged,
    'dependencies': clinspect_dep,
  },
}
suites += {'description': {'main': files('description.c'), 'storages': ['buffer'],
  'dependencies': internal_dep}}
