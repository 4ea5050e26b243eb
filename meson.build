# SPDX-License-Identifier: LGPL-2.1-or-later
project('gst-clinspect', 'c',
  version: '0.1.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 1.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DCL_TARGET_OPENCL_VERSION=120',
  '-DPACKAGE="@0@"'.format(meson.project_name()),
  '-DVERSION="@0@"'.format(meson.project_version()),
  '-Wno-unused-parameter',
  '-Wno-missing-field-initializers',
  language: 'c',
)

gst_version = '>= 1.22'
gst_dep = dependency('gstreamer-1.0', version: gst_version)
gst_base_dep = dependency('gstreamer-base-1.0', version: gst_version)
gst_video_dep = dependency('gstreamer-video-1.0', version: gst_version)
analytics_dep = dependency('gstreamer-analytics-1.0', version: '>= 1.24',
  required: get_option('analytics'))
gio_dep = dependency('gio-2.0', version: '>= 2.74')
json_dep = dependency('json-glib-1.0')
yaml_dep = dependency('yaml-0.1')
opencl_dep = dependency('OpenCL')
cairo_dep = dependency('cairo', required: get_option('cairo'))
m_dep = cc.find_library('m', required: false)

subdir('gst')
subdir('tools/calibrator')
subdir('tools/clinspect')
subdir('tools/trainer')
install_data('tools/clinspect-export-people', install_dir: get_option('bindir'))
if get_option('tests').allowed()
  subdir('tests')
endif
