# SPDX-License-Identifier: LGPL-2.1-or-later
command_sources += files('download.c', 'feeding.c', 'maps.c', 'page.c', 'summary.c',
  'tables.c', 'updating.c')

download_dep = dependency('libcurl', version: '>= 7.85', required: get_option('download'))
if download_dep.found()
  command_sources += files('hub.c')
  command_libraries += download_dep
  command_arguments += '-DHAVE_DOWNLOAD'
endif
