# SPDX-License-Identifier: LGPL-2.1-or-later
# GStreamer lists the elements anew only when the plugin's file changes, and Meson would relink that
# only when the library's symbols do.
library_stamp = custom_target(input: library, output: 'library.stamp',
  command: ['touch', '@OUTPUT@'])
plugin = shared_module('gstclinspect', 'plugin.c',
  include_directories: includes,
  dependencies: gst_dep,
  link_with: library,
  link_depends: library_stamp,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
  install_rpath: '$ORIGIN/..',
)
plugin_dir = meson.current_build_dir()
