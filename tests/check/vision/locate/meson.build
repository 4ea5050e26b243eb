# SPDX-License-Identifier: LGPL-2.1-or-later
bracket = files('bracket.c')
suites += {
  'fixture': {'main': files('fixture.c'), 'sources': bracket + files('../novelty/weights.c')},
  'locate': {'main': files('locate.c'), 'sources': bracket},
  'locate-stages': {
    'main': files('stages.c'), 'sources': bracket, 'dependencies': internal_dep, 'oclgrind': true,
  },
}
