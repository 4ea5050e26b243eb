# SPDX-License-Identifier: LGPL-2.1-or-later
sources += files(
  '../../files/noveltyfile.c',
  '../../files/resnet.c',
  '../../files/safetensors.c',
  'learner.c',
  'limits.c',
  'model.c',
  'network.c',
  'pool.c',
  'product.c',
  'scorer.c',
  'sight.c',
)
elements += 'novelty'
