# SPDX-License-Identifier: LGPL-2.1-or-later
sources += files(
  'bank.c',
  'batch.c',
  'branch.c',
  'duplicates.c',
  'geometry.c',
  'learner.c',
  'limits.c',
  'model.c',
  'scorer.c',
  'state.c',
  'tiler.c',
  'update.c',
)
elements += 'novelty'
