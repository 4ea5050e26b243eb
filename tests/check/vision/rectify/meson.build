# SPDX-License-Identifier: LGPL-2.1-or-later
suites += {
  'geometry': {'main': files('geometry.c'), 'storages': ['buffer'],
               'sources': [judged, files('../measure/shapes.c')], 'dependencies': clinspect_dep},
  'rectify': {'main': files('rectify.c'), 'oclgrind': true, 'sources': [judged, madeup],
              'dependencies': clinspect_dep},
}
