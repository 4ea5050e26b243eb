# SPDX-License-Identifier: LGPL-2.1-or-later
suites += {
  'nn-halves': {'main': files('halves.c'), 'dependencies': internal_dep, 'storages': ['buffer']},
  'nn-kernels': {'main': files('kernels.c'), 'dependencies': internal_dep, 'oclgrind': true},
}

nn_describe = executable('nn-describe', 'describe.c', dependencies: internal_dep)
foreach storage, chosen : {'buffer': 'not real', 'image': 'resnet or with_registers'}
  test('numpy-nn-' + storage, system_python,
    args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', files('test_networks.py'),
      '-k', chosen],
    env: storage_env[storage] + {'NN_DESCRIBE': nn_describe.full_path()},
    depends: nn_describe, suite: ['oracle'] + storage_suite[storage], timeout: 600)
endforeach
