# SPDX-License-Identifier: LGPL-2.1-or-later
check_deps = [
  dependency('gstreamer-check-1.0', version: gst_version), gst_video_dep, gio_dep, m_dep,
]
support_dep = declare_dependency(
  link_with: static_library('support', 'expect-regions.c', 'picture.c', 'scratch.c', 'support.c',
    dependencies: check_deps),
  include_directories: include_directories('.'),
  dependencies: check_deps,
)

manual = import('gnome').compile_resources('manual', 'manual.xml', source_dir: '../../docs')

# Each suite is NAME.c, with these keys:
#   storages      it runs once on each; default: both
#   oclgrind      it also runs, shrunk, under Oclgrind's checks on both storages
#   fontless      it also runs with no font installed
#   poses         it also runs on the device posing as each of these (tests/layer)
#   main          its file, if that is in a folder below
#   sources, dependencies
suites = {
  'anomaly': {'oclgrind': true},
  'api': {'storages': ['buffer'], 'sources': 'spots.c', 'dependencies': clinspect_dep},
  'blind': {'storages': ['buffer']},
  'colour': {'oclgrind': true},
  'core': {},
  'flight': {'poses': ['gpu', 'integrated']},
  'hogdetect': {'oclgrind': true, 'sources': ['expect-hog.c']},
  'kernel': {'oclgrind': true, 'sources': ['judged.c', manual], 'dependencies': clinspect_dep},
  'minmax': {'oclgrind': true},
  'pictures': {'storages': ['buffer']},
  'preset': {'storages': ['buffer']},
  'regions': {'oclgrind': true},
  'report': {'sources': 'madeup.c', 'dependencies': json_dep},
  'results': {'sources': 'spots.c'},
  'sobel': {'oclgrind': true},
  'trial': {'storages': ['image'], 'dependencies': internal_dep},
}
if analytics_dep.found()
  suites += {'analytics': {'sources': 'spots.c', 'dependencies': analytics_dep}}
endif
if cairo_dep.found()
  suites += {'overlay': {'fontless': true, 'sources': 'madeup.c'}}
endif
subdir('difference')
subdir('locate')
subdir('measure')
subdir('novelty')
subdir('verdicts')

oclgrind = find_program('oclgrind', required: false)
under_oclgrind = find_program('under-oclgrind')
foreach name, suite : suites
  program = executable('check-' + name, suite.get('main', name + '.c'), suite.get('sources', []),
    c_args: cairo_dep.found() ? '-DHAVE_OVERLAY' : [],
    dependencies: [support_dep, suite.get('dependencies', [])])
  if suite.get('fontless', false)
    test(name + '-fontless', program, depends: plugin, suite: 'check', timeout: 600,
      env: test_env + {'FONTCONFIG_FILE': meson.current_source_dir() / 'no-fonts.conf'})
  endif
  foreach pose : suite.get('poses', [])
    test('@0@-@1@'.format(name, pose), program, depends: [plugin, layer], suite: 'reliability',
      env: test_env + {'CL_LAYER_POSE': pose, 'LD_PRELOAD': layer.full_path()}, timeout: 600)
  endforeach
  foreach storage : suite.get('storages', ['buffer', 'image'])
    env = test_env + {'GST_CL_STORAGE': storage}
    test('@0@-@1@'.format(name, storage), program,
      env: env, depends: plugin, suite: 'check', timeout: 600)
    if suite.get('oclgrind', false) and oclgrind.found()
      test('@0@-@1@-oclgrind'.format(name, storage), under_oclgrind, args: program,
        env: env + {'GST_CL_DEVICE': 'oclgrind'}, depends: plugin, suite: 'oclgrind', timeout: 600)
    endif
  endforeach
endforeach
