# SPDX-License-Identifier: LGPL-2.1-or-later
suites += {
  'novelty': {'main': files('novelty.c'), 'sources': files('weights.c'), 'dependencies': clinspect_dep},
  'novelty-files': {'main': files('files.c'), 'sources': files('weights.c'), 'storages': ['buffer']},
  'novelty-kernels': {'main': files('kernels.c'), 'dependencies': internal_dep, 'oclgrind': true},
  'novelty-sharing': {
    'main': files('sharing.c'), 'sources': files('weights.c'), 'dependencies': layer_dep,
    'storages': ['buffer'],
  },
}

foreach storage : ['buffer', 'image']
  test('numpy-novelty-' + storage, system_python,
    args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', files('test_features.py'),
      storage == 'image' ? ['-k', 'not full_bank'] : []],
    env: storage_env[storage], depends: plugin, suite: ['oracle'] + storage_suite[storage],
    timeout: 600)
endforeach

test('stored-models', system_python,
  args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', files('test_stored.py')],
  env: test_env, depends: plugin, suite: 'api', timeout: 600)
