# SPDX-License-Identifier: LGPL-2.1-or-later
if cairo_dep.found()
  test('compat', system_python,
    args: ['-m', 'pytest', '-q', '-p', 'no:cacheprovider', files('test_compat.py')],
    env: test_env + {'LIBRARY': library.full_path()}, depends: plugin, suite: 'api', timeout: 600)
endif
