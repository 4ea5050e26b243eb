# SPDX-License-Identifier: LGPL-2.1-or-later
sources += files(
  'learner.c',
  'limits.c',
  'model.c',
  'pool.c',
  'rating.c',
  'scorer.c',
  'sight.c',
  'source.c',
)
elements += 'novelty'
