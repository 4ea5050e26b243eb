# SPDX-License-Identifier: LGPL-2.1-or-later
sources += files('capturetime.c', 'damage.c', 'upstream.c', 'videorate.c')
