# SPDX-License-Identifier: LGPL-2.1-or-later
sources += files(
  'extractor.c',
  'graph.c',
  'math.c',
  'models/dinov2.c',
  'models/resnet18.c',
  'network.c',
  'operation.c',
  'picture.c',
  'safetensors.c',
  'search.c',
  'weights.c',
)
