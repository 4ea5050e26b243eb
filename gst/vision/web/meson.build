# SPDX-License-Identifier: LGPL-2.1-or-later
sources += files('seams.c')
elements += 'web'
