# SPDX-License-Identifier: LGPL-2.1-or-later
stand_ins_dir = meson.current_build_dir()
stand_ins = []
foreach file, element : {'video4linux2': 'v4l2src', 'aravis.0.8': 'aravissrc'}
  stand_ins += shared_module('gst' + file, 'camera.c', dependencies: gst_dep,
    c_args: ['-DPLUGIN=' + file.split('.')[0], '-DELEMENT="@0@"'.format(element)])
endforeach
