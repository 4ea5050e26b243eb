# SPDX-License-Identifier: LGPL-2.1-or-later
sources += files('blank.c', 'frozen.c')
elements += 'health'
