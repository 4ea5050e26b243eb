# SPDX-License-Identifier: LGPL-2.1-or-later
layer = shared_library('cllayer', 'census.c', 'commands.c', 'faults.c', 'objects.c', 'pose.c',
  dependencies: [dependency('glib-2.0'), dependency('dl'),
    opencl_dep.partial_dependency(compile_args: true)])
layer_dep = declare_dependency(link_with: layer, include_directories: include_directories('.'))

test('layer-covers-every-call', find_program('covers-every-call'), args: [library, layer],
  suite: 'layer')
