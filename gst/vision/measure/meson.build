# SPDX-License-Identifier: LGPL-2.1-or-later
sources += files('circle.c', 'edges.c', 'extremes.c', 'gauge.c', 'median.c', 'outline.c', 'profile.c', 'split.c', 'straight.c')
elements += 'measure'
