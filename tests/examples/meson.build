# SPDX-License-Identifier: LGPL-2.1-or-later
app_dep = dependency('gstreamer-app-1.0', version: gst_version)
examples = []
foreach name : ['inspect-frames', 'own-kernel', 'push-frames']
  examples += executable(name, name + '.c', dependencies: [clinspect_dep, app_dep])
endforeach

test('check-inspection',
  executable('check-inspection', 'check-inspection.c', dependencies: [clinspect_dep, check_deps]),
  env: test_env, depends: plugin, suite: 'examples', timeout: 300)

if typelib.length() > 0
  test('examples', system_python,
    args: ['-m', 'pytest', '-q', '-p', 'no:cacheprovider', files('test_examples.py')],
    env: test_env + python_env + {'EXAMPLES': meson.current_build_dir()},
    depends: [plugin, examples, typelib], suite: 'examples', timeout: 300)
endif
