# SPDX-License-Identifier: LGPL-2.1-or-later
sources += files('confusion.c', 'crossings.c', 'matching.c', 'motion.c', 'supply.c', 'tracker.c', 'watch.c')
elements += 'track'
