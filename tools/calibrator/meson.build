# SPDX-License-Identifier: LGPL-2.1-or-later
# Distributions put OpenCV's pkg-config file in a package that brings every module, so the three
# that are needed are looked for without it too.
calibrator = []
opencv_include = '/usr/include/opencv4'
opencv_dep = dependency('opencv4', include_type: 'system',
  required: get_option('calibrate').disabled() ? get_option('calibrate') : false)
if not opencv_dep.found() and import('fs').exists(opencv_include / 'opencv2/calib3d.hpp')
  opencv_dep = declare_dependency(compile_args: ['-isystem', opencv_include],
    link_args: ['-lopencv_calib3d', '-lopencv_imgproc', '-lopencv_core'])
endif

calibrate = get_option('calibrate').require(opencv_dep.found(),
  error_message: 'OpenCV\'s calib3d module was not found')
if calibrate.allowed() and add_languages('cpp', native: false, required: calibrate)
  calibrator += executable('clinspect-calibrate', 'boards.c', 'chessboard.cpp', 'fit.c', 'main.c',
    '../clinspect/cli.c', '../clinspect/inputs/folder.c',
    include_directories: [includes, '../clinspect'],
    link_with: internal,
    dependencies: [dependencies, opencv_dep],
    install: true,
  )
endif
