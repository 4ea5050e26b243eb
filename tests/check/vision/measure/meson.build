# SPDX-License-Identifier: LGPL-2.1-or-later
suites += {
  'measure': {'main': files('measure.c'), 'oclgrind': true, 'sources': files('shapes.c')},
  'minmax': {'main': files('minmax.c'), 'oclgrind': true},
  'sobel': {'main': files('sobel.c'), 'oclgrind': true},
}
