# SPDX-License-Identifier: LGPL-2.1-or-later
judged = {'sources': files('judged.c'), 'dependencies': clinspect_dep}
foreach name : ['missed', 'rules', 'settings']
  suites += {name: judged + {'main': files(name + '.c'), 'storages': ['buffer']}}
endforeach

manual = import('gnome').compile_resources('manual', 'manual.xml', source_dir: '../../../docs')
suites += {'kernel': judged + {'main': files('kernel.c'), 'oclgrind': true,
  'sources': [judged['sources'], manual]}}
