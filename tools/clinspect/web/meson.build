# SPDX-License-Identifier: LGPL-2.1-or-later
soup_dep = dependency('libsoup-3.0', required: get_option('serve'))
if soup_dep.found()
  command_sources += files('history.c', 'http.c', 'jpeg.c', 'learning.c', 'lookup.c',
    'metrics.c', 'preview.c', 'review.c', 'server.c', 'tasks.c', 'trigger.c',
    'worker/learn.c', 'worker/pictures.c', 'worker/search.c', 'worker/worker.c')
  command_sources += custom_target('web', output: 'web.c', depfile: 'web.d',
    command: [embed_folder, 'web', meson.current_source_dir() / 'page', '@OUTPUT@', '@DEPFILE@'])
  command_libraries += soup_dep
  command_arguments += '-DHAVE_SERVE'
endif
