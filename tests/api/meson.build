# SPDX-License-Identifier: LGPL-2.1-or-later
if typelib.length() > 0
  test('api', system_python,
    args: ['-m', 'pytest', '-q', '-p', 'no:cacheprovider', meson.current_source_dir()],
    env: test_env + python_env + {'LIBRARY': library.full_path(), 'COMMAND': command.full_path()},
    depends: [plugin, typelib, command], suite: 'api', timeout: 300)
endif
