# SPDX-License-Identifier: LGPL-2.1-or-later
command_sources += files('changer.c', 'inspection.c')
