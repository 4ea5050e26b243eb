# SPDX-License-Identifier: LGPL-2.1-or-later
command_sources += files('announce.c', 'answer.c', 'changes.c', 'inspection.c', 'jobset.c',
  'readers.c', 'station.c', 'triggers.c')
