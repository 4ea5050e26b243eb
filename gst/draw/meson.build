# SPDX-License-Identifier: LGPL-2.1-or-later
if cairo_dep.found()
  sources += files('canvas.c', 'captions.c', 'heatmap.c', 'painter.c')
  dependencies += cairo_dep
  elements += 'overlay'
endif
