# SPDX-License-Identifier: LGPL-2.1-or-later
sources += files(
  'carriers.c',
  'heat.c',
  'json.c',
  'match.c',
  'missed.c',
  'plainmeta.c',
  'reasons.c',
  'result.c',
  'rules.c',
  'text.c',
  'verdict.c',
)
dependencies += json_dep
elements += 'report'

if analytics_dep.found()
  sources += files('analytics.c')
  dependencies += declare_dependency(dependencies: analytics_dep, compile_args: '-DHAVE_ANALYTICS')
endif
