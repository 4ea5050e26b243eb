# SPDX-License-Identifier: LGPL-2.1-or-later
command_sources += files('check.c', 'devices.c', 'run.c', 'teach.c')
