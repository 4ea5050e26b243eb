# SPDX-License-Identifier: LGPL-2.1-or-later
manual = import('gnome').compile_resources('manual', 'manual.xml',
  source_dir: meson.project_source_root() / 'docs')
suites += {
  'anomaly': {'main': files('anomaly.c'), 'oclgrind': true},
  'kernel': {
    'main': files('kernel.c'), 'oclgrind': true, 'sources': [judged, manual],
    'dependencies': clinspect_dep,
  },
  'regions': {'main': files('regions.c'), 'oclgrind': true},
}
