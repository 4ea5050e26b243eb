# SPDX-License-Identifier: LGPL-2.1-or-later
sources += files(
  'batch.c',
  'context.c',
  'device.c',
  'dispatcher.c',
  'error.c',
  'launch.c',
  'memory/buffer.c',
  'memory/copymeta.c',
  'memory/frame.c',
  'memory/hostframe.c',
  'memory/memory.c',
  'memory/upload.c',
  'memory/view.c',
  'program.c',
  'queue.c',
  'sharing.c',
)
