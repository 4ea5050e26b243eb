# SPDX-License-Identifier: LGPL-2.1-or-later
command_sources += files('calibrate.c', 'check.c', 'devices.c', 'label.c', 'report.c', 'revert.c',
  'run.c', 'setup.c', 'teach.c')
