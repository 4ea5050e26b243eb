# SPDX-License-Identifier: LGPL-2.1-or-later
suites += {'report': {'main': files('report.c'), 'sources': madeup, 'dependencies': json_dep}}
suites += {'health': {'main': files('health.c'), 'storages': ['buffer'], 'sources': judged,
  'dependencies': clinspect_dep}}
