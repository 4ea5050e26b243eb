# SPDX-License-Identifier: LGPL-2.1-or-later
sources += files(
  '../../files/checkedfile.c',
  'bank.c',
  'batch.c',
  'branch.c',
  'duplicates.c',
  'geometry.c',
  'learner.c',
  'limits.c',
  'model.c',
  'networks.c',
  'scorer.c',
  'state.c',
  'tiler.c',
  'update.c',
)
elements += 'novelty'
