# SPDX-License-Identifier: LGPL-2.1-or-later
# Each folder adds its sources, the libraries that they need, and what it has been built with.
command_sources = files('chain.c', 'cli.c', 'main.c')
command_libraries = [dependencies, dependency('gstreamer-app-1.0')]
command_arguments = cc.get_supported_arguments('-ftree-vectorize')

# The job of a run that names none.
command_sources += custom_target('surface', output: 'surface.c', depfile: 'surface.d',
  command: [embed_folder, 'surface', meson.project_source_root() / 'pipelines/jobs/surface',
    '@OUTPUT@', '@DEPFILE@'])

subdir('commands')
subdir('inputs')
subdir('line')
subdir('outlets')
subdir('report')
subdir('store')
subdir('teach')
subdir('web')
subdir('setup') # It needs what web/ has found.

# The elements and their types come from the shared library, as for any application. From the static
# one the linker takes only what that does not export: reading pictures, writing lines.
command = executable('clinspect', command_sources,
  include_directories: includes,
  c_args: command_arguments,
  link_with: [library, internal],
  dependencies: command_libraries,
  install: true,
  install_rpath: '$ORIGIN' / run_command('realpath', '--canonicalize-missing', '--no-symlinks',
    '--relative-to', get_option('prefix') / get_option('bindir'),
    get_option('prefix') / get_option('libdir'), check: true).stdout().strip(),
)
command_dir = meson.current_build_dir()

install_man('clinspect.1')
install_subdir(meson.project_source_root() / 'pipelines' / 'jobs',
  install_dir: get_option('datadir') / meson.project_name())
