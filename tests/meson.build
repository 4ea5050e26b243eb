# SPDX-License-Identifier: LGPL-2.1-or-later
test_env = {
  'GST_PLUGIN_PATH': plugin_dir,
  'GST_PRESET_PATH': meson.project_source_root() / 'pipelines' / 'presets',
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
  'SOURCE_ROOT': meson.project_source_root(),
  'XDG_DATA_HOME': meson.current_build_dir() / 'user-data',
}

# On images PoCL works as a GPU does, and would compile each kernel again for each size of
# work-group. Without that, these suites also share their kernels with the posed GPUs'.
storage_env = {
  'auto': test_env + {'GST_CL_STORAGE': 'auto'},
  'buffer': test_env + {'GST_CL_STORAGE': 'buffer'},
  'image': test_env + {'GST_CL_STORAGE': 'image', 'POCL_WORK_GROUP_SPECIALIZATION': '0'},
}
storage_suite = {'auto': [], 'buffer': [], 'image': ['images']}

# The distribution's Python is the one that sees its OpenCV.
system_python = find_program('/usr/bin/python3', 'python3')

subdir('layer')
subdir('check')
subdir('reliability')
subdir('api')
subdir('compat')
subdir('benchmarks')
subdir('examples')
subdir('oracle')
subdir('fuzz')
subdir('system')
