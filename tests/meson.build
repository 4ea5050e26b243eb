# SPDX-License-Identifier: LGPL-2.1-or-later
test_env = {
  'GST_PLUGIN_PATH': plugin_dir,
  'GST_PRESET_PATH': meson.project_source_root() / 'pipelines' / 'presets',
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
  'XDG_DATA_HOME': meson.current_build_dir() / 'user-data',
}

subdir('check')
