# SPDX-License-Identifier: LGPL-2.1-or-later
if soup_dep.found()
  command_sources += files('actions.c', 'camera.c', 'catalogue.c', 'edits.c',
    'learner.c', 'server.c', 'tester.c', 'workspace.c')
  command_sources += custom_target('setup', output: 'setup.c', depfile: 'setup.d',
    command: [embed_folder, 'setup', meson.current_source_dir() / 'page', '@OUTPUT@', '@DEPFILE@'])
endif
