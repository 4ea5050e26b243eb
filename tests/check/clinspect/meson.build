# SPDX-License-Identifier: LGPL-2.1-or-later
suites += {
  'api': {
    'main': files('api.c'), 'storages': ['buffer'], 'sources': spots, 'dependencies': clinspect_dep,
  },
}
