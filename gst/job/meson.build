# SPDX-License-Identifier: LGPL-2.1-or-later
sources += files(
  'bin.c',
  'builder.c',
  'document.c',
  'evaluation.c',
  'foreign.c',
  'job.c',
  'launchline.c',
  'message.c',
  'part.c',
  'revision.c',
  'sampling.c',
  'sequence.c',
  'survey.c',
  'taughtlimits.c',
  'teaching.c',
)
