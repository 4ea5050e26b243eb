# SPDX-License-Identifier: LGPL-2.1-or-later
suites += {
  'document': {
    'main': files('document.c'), 'storages': ['buffer'],
    'dependencies': [clinspect_dep, declare_dependency(include_directories: includes)],
  },
}
