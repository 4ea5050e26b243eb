# SPDX-License-Identifier: LGPL-2.1-or-later
if cairo_dep.found()
  suites += {'overlay': {'main': files('overlay.c'), 'fontless': true, 'sources': madeup}}
endif
