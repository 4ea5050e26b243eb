# SPDX-License-Identifier: LGPL-2.1-or-later
compat_env = environment(test_env + {'LIBRARY': library.full_path()})
compat_env.prepend('PATH', command_dir)
if cairo_dep.found()
  test('compat', system_python,
    args: ['-m', 'pytest', '-q', '-p', 'no:cacheprovider', files('test_compat.py')],
    env: compat_env, depends: [command, plugin], suite: 'api', timeout: 600)
endif
