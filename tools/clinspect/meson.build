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
  'inspection.c',
  'jobbuild.c',
  'jobfile.c',
  'main.c',
  'montage.c',
  'output.c',
  'recorder.c',
  'run.c',
  'station.c',
  'teach/check.c',
  'teach/limits.c',
  'teach/maps.c',
  'teach/network.c',
  'teach/page.c',
  'teach/teach.c',
  'teach/trial.c',
  'viewer.c',
)

download_dep = dependency('libsoup-3.0', required: get_option('download'))
if download_dep.found()
  download_dep = declare_dependency(dependencies: download_dep, compile_args: '-DHAVE_DOWNLOAD')
endif

# The elements and their types come from the shared library, as for any application. From the static
# one the linker takes only what that does not export: reading pictures, writing lines.
command = executable('clinspect', command_sources,
  include_directories: includes,
  c_args: cc.get_supported_arguments('-ftree-vectorize'),
  link_with: [library, internal],
  dependencies: [dependencies, dependency('gstreamer-app-1.0'), download_dep, plant_dep],
  install: true,
  install_rpath: '$ORIGIN' / run_command('realpath', '--canonicalize-missing', '--no-symlinks',
    '--relative-to', get_option('prefix') / get_option('bindir'),
    get_option('prefix') / get_option('libdir'), check: true).stdout().strip(),
)
command_dir = meson.current_build_dir()

install_man('clinspect.1')
install_subdir(meson.project_source_root() / 'pipelines' / 'jobs',
  install_dir: get_option('datadir') / meson.project_name())
