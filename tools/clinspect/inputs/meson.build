# SPDX-License-Identifier: LGPL-2.1-or-later
command_sources += files('animation.c', 'capture.c', 'damage.c', 'folder.c', 'genicam.c', 'input.c',
  'pictures.c', 'scene.c', 'stream.c', 'videofile.c', 'warmpool.c')
command_libraries += dependency('gmodule-no-export-2.0')
