# SPDX-License-Identifier: LGPL-2.1-or-later
command_sources += files('csv.c', 'distribution.c', 'figures.c', 'html.c', 'limits.c', 'markup.c',
  'measurements.c', 'plots.c', 'reader.c', 'reasons.c')
command_sources += custom_target('report', output: 'report.c', depfile: 'report.d',
  command: [embed_folder, 'report', meson.current_source_dir() / 'page', '@OUTPUT@', '@DEPFILE@'])
