# SPDX-License-Identifier: LGPL-2.1-or-later
# A typelib that names the library by its place in the build folder, for tools/env. Setting
# LD_LIBRARY_PATH there instead would lend this library to every other build's programs.
typelib += custom_target('uninstalled-typelib', input: typelib[0], output: 'GstClInspect-1.0.typelib',
  command: [find_program('g-ir-compiler'), '--shared-library', library.full_path(),
    '--includedir', gst_dep.get_variable('girdir', default_value: '.'), '-o', '@OUTPUT@', '@INPUT@'],
  build_by_default: true)
python_env = {
  'GI_TYPELIB_PATH': meson.current_build_dir(),
  'PYTHONPATH': meson.current_source_dir(),
  'PYTHONDONTWRITEBYTECODE': '1',
}

# The distribution's Python is the one that has its GObject bindings.
python_program = find_program('/usr/bin/python3', 'python3', required: false)
if python_program.found()
  import('python').find_installation(python_program.full_path()).install_sources(
    'clinspect/__init__.py', 'clinspect/py.typed', subdir: 'clinspect', pure: true)
endif
