# SPDX-License-Identifier: LGPL-2.1-or-later
sources += files('classes.c', 'describer.c', 'file.c', 'ridge.c', 'sharing.c')
elements += 'classify'
