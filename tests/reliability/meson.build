# SPDX-License-Identifier: LGPL-2.1-or-later
scenarios_dep = declare_dependency(
  link_with: static_library('scenarios', 'scenarios.c', 'models.c',
    '../check/vision/hog/expect-hog.c', '../check/vision/novelty/weights.c',
    c_args: cairo_dep.found() ? '-DHAVE_OVERLAY' : [],
    include_directories: '../check/vision', dependencies: support_dep),
  include_directories: '../check/vision',
  dependencies: [layer_dep, support_dep],
)

# Each suite is NAME.c, and runs once for each of these poses of the device.
poses = {
  'crowd': {'gpu': 'gpu'},
  'devices': {'poses': ''},
  'extremes': {'plain': ''},
  'faults': {'plain': '', 'gpu': 'gpu group=16'},
  'life': {'plain': '', 'gpu': 'gpu'},
  'locale': {'plain': ''},
}
programs = {}
foreach name, variants : poses
  program = executable('check-' + name, name + '.c', dependencies: scenarios_dep)
  programs += {name: program}
  foreach variant, pose : variants
    test('@0@-@1@'.format(name, variant), program, env: test_env + {'CL_LAYER_POSE': pose},
      depends: plugin, timeout: 900,
      suite: ['reliability'] + (name + variant == 'lifegpu' ? ['sanitized'] : []),
      priority: name in ['devices', 'faults'] ? 2 : 1)
  endforeach
endforeach

# NVIDIA's own ways lie in gst/cl, which a few scenarios cover. On images, each run would copy its
# programs, and PoCL is slow at that.
test('faults-nvidia', programs['faults'], depends: plugin, suite: 'reliability', timeout: 900,
  env: test_env + {'CL_LAYER_POSE': 'nvidia=9 unoptimised', 'GST_CL_STORAGE': 'buffer',
    'SCENARIOS': 'threshold=90|queue|in-flight',
    'GST_CHECKS': 'any_command*,any_call_may*,a_fault_spoils*'})

if cairo_dep.found()
  # Too short to tell whether anything grows.
  test('soak-briefly', executable('soak', 'soak.c', dependencies: scenarios_dep),
    args: '--frames=50', env: test_env + {'GST_CHECKS': 'every_*'}, depends: plugin,
    suite: 'reliability', timeout: 900)
endif
