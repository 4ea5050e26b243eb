# SPDX-License-Identifier: LGPL-2.1-or-later
plugin = shared_module('gstclinspect', 'plugin.c',
  include_directories: includes,
  dependencies: gst_dep,
  link_with: library,
  # GStreamer lists the elements anew only when this file changes.
  link_depends: library,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
  install_rpath: '$ORIGIN/..',
)
plugin_dir = meson.current_build_dir()
