# SPDX-License-Identifier: LGPL-2.1-or-later
subdir('plant')

command_sources = files(
  'chain.c',
  'changer.c',
  'cli.c',
  'devices.c',
  'evidence.c',
  'input/damage.c',
  'input/input.c',
  'input/pictures.c',
  'input/scene.c',
  'input/stream.c',
  'jobbuild.c',
  'jobfile.c',
  'line.c',
  'main.c',
  'output.c',
  'recorder.c',
  'run.c',
  'station.c',
  'viewer.c',
)

# The elements and their types come from the shared library, as for any application. From the static
# one the linker takes only what that does not export: reading pictures, writing lines.
command = executable('clinspect', command_sources,
  include_directories: includes,
  c_args: cc.get_supported_arguments('-ftree-vectorize'),
  link_with: [library, internal],
  dependencies: [dependencies, dependency('gstreamer-app-1.0'), plant_dep],
  install: true,
  install_rpath: '$ORIGIN' / run_command('realpath', '--canonicalize-missing', '--no-symlinks',
    '--relative-to', get_option('prefix') / get_option('bindir'),
    get_option('prefix') / get_option('libdir'), check: true).stdout().strip(),
)
command_dir = meson.current_build_dir()
