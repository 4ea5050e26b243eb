# SPDX-License-Identifier: LGPL-2.1-or-later
suites += {
  'belt': {'main': files('belt.c'), 'storages': ['buffer'], 'dependencies': json_dep},
  'random-belts': {'main': files('random-belts.c'), 'storages': ['buffer'], 'sources': madeup},
  'track': {'main': files('track.c'), 'storages': ['buffer'], 'sources': madeup},
}
