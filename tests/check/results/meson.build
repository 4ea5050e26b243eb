# SPDX-License-Identifier: LGPL-2.1-or-later
suites += {'results': {'main': files('results.c'), 'sources': spots}}
foreach name : ['missed', 'rules']
  suites += {name: {'main': files(name + '.c'), 'storages': ['buffer'], 'sources': judged,
    'dependencies': clinspect_dep}}
endforeach
if analytics_dep.found()
  suites += {
    'analytics': {'main': files('analytics.c'), 'sources': spots, 'dependencies': analytics_dep},
  }
endif
