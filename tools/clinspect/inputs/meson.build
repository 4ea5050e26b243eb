# SPDX-License-Identifier: LGPL-2.1-or-later
command_sources += files('damage.c', 'input.c', 'pictures.c', 'scene.c', 'stream.c')
