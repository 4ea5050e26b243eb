# SPDX-License-Identifier: LGPL-2.1-or-later
command_sources += files('capture.c', 'damage.c', 'folder.c', 'input.c', 'pictures.c', 'scene.c', 'stream.c')
