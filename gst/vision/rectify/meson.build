# SPDX-License-Identifier: LGPL-2.1-or-later
sources += files('remap.c', 'scale.c', 'view.c')
elements += ['geometry', 'rectify']
