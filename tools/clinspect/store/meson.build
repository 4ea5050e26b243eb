# SPDX-License-Identifier: LGPL-2.1-or-later
command_sources += files('archive.c', 'backlog.c', 'database.c', 'evidence.c', 'folder.c',
  'journal.c', 'labels.c', 'options.c', 'output.c', 'parts.c', 'record.c', 'recorder.c', 'report.c',
  'reserve.c', 'tally.c')
command_libraries += dependency('sqlite3', version: '>= 3.38')
