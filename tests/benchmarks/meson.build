# SPDX-License-Identifier: LGPL-2.1-or-later
# Built by `ninja benchmarks`. The NPP peer is compiled when the benchmark runs, where nvcc is.
programs = [
  executable('bench-pipeline', 'pipeline.c', 'usage.c', export_dynamic: true,
    dependencies: [gst_base_dep, gst_video_dep, opencl_dep, dependency('dl')],
    build_by_default: false),
  executable('bench-limits', 'limits.c', dependencies: internal_dep, build_by_default: false),
  executable('bench-verdicts', 'verdicts.c', dependencies: internal_dep, build_by_default: false),
]

# Distributions put OpenCV's pkg-config file in a package that brings every module.
opencv_headers = '/usr/include/opencv4'
if import('fs').exists(opencv_headers / 'opencv2/objdetect.hpp') and add_languages('cpp', native: false, required: false)
  programs += executable('bench-opencv', 'opencv.cpp', cpp_args: ['-isystem', opencv_headers],
    link_args: ['-lopencv_objdetect', '-lopencv_imgproc', '-lopencv_core'],
    build_by_default: false)
endif
alias_target('benchmarks', programs, plugin)
