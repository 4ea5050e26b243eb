# SPDX-License-Identifier: LGPL-2.1-or-later
check_deps = [
  dependency('gstreamer-check-1.0', version: gst_version), gst_video_dep, gio_dep, m_dep,
]
subdir('support')

# The folders mirror gst/, and each adds its suites. A suite has these keys:
#   main          its file
#   storages      it runs once on each; default: both
#   oclgrind      it also runs, shrunk, under Oclgrind's checks on both storages
#   fontless      it also runs with no font installed
#   poses         it also runs on the device posing as each of these (tests/layer)
#   sources, dependencies
suites = {}
subdir('base')
subdir('cl')
subdir('clinspect')
subdir('draw')
subdir('elements')
subdir('files')
subdir('job')
subdir('nn')
subdir('results')
subdir('vision/colour')
subdir('vision/hog')
subdir('vision/locate')
subdir('vision/measure')
subdir('vision/novelty')
subdir('vision/rectify')
subdir('vision/reference')
subdir('vision/regions')
subdir('vision/track')
subdir('vision/web')

oclgrind = find_program('oclgrind', required: false)
under_oclgrind = find_program('under-oclgrind')
foreach name, suite : suites
  program = executable('check-' + name, suite['main'], suite.get('sources', []),
    c_args: cairo_dep.found() ? '-DHAVE_OVERLAY' : [],
    dependencies: [support_dep, suite.get('dependencies', [])])
  if suite.get('fontless', false)
    test(name + '-fontless', program, depends: plugin, suite: 'check', timeout: 600,
      env: test_env + {'FONTCONFIG_FILE': meson.current_source_dir() / 'draw/no-fonts.conf'})
  endif
  foreach pose : suite.get('poses', [])
    test('@0@-@1@'.format(name, pose), program, depends: [plugin, layer], suite: 'reliability',
      env: test_env + {'CL_LAYER_POSE': pose, 'LD_PRELOAD': layer.full_path()}, timeout: 600)
  endforeach
  foreach storage : suite.get('storages', ['buffer', 'image'])
    env = storage_env[storage]
    test('@0@-@1@'.format(name, storage), program,
      env: env, depends: plugin, timeout: 600,
      suite: ['check'] + storage_suite[storage])
    if suite.get('oclgrind', false) and oclgrind.found()
      test('@0@-@1@-oclgrind'.format(name, storage), under_oclgrind, args: program,
        env: env + {'GST_CL_DEVICE': 'oclgrind'}, depends: plugin, suite: 'oclgrind', timeout: 600)
    endif
  endforeach
endforeach
