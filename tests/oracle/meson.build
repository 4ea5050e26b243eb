# SPDX-License-Identifier: LGPL-2.1-or-later
# Comparisons with OpenCV. Each suite is test_NAME.py, with these keys:
#   storages      it runs once on each; default: both
#   depends, env  beyond the plugin and its environment
dump_picture = executable('dump-picture', 'dump-picture.c', dependencies: internal_dep)
oracles = {
  'colour': {},
  'hog': {},
  'hog_models': {'storages': ['auto']},
  'pictures': {'storages': ['auto'], 'depends': dump_picture,
    'env': {'DUMP_PICTURE': dump_picture.full_path()}},
  'pixels': {},
}
if liblinear_dep.found()
  oracles += {
    'train': {'storages': ['auto'], 'depends': trainer, 'env': {'TRAINER': trainer.full_path()}},
  }
endif

foreach name, suite : oracles
  foreach storage : suite.get('storages', ['buffer', 'image'])
    test('opencv-@0@-@1@'.format(name, storage), system_python,
      args: ['-m', 'pytest', '-q', '-rs', '-p', 'no:cacheprovider',
        files('test_@0@.py'.format(name))],
      env: storage_env[storage] + suite.get('env', {}),
      depends: [plugin, suite.get('depends', [])], suite: ['oracle'] + storage_suite[storage],
      timeout: 600)
  endforeach
endforeach
