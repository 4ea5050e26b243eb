# SPDX-License-Identifier: LGPL-2.1-or-later
foreach name : ['missed', 'rules', 'settings']
  suites += {name: {'main': files(name + '.c'), 'storages': ['buffer'], 'sources': 'judged.c',
    'dependencies': clinspect_dep}}
endforeach
