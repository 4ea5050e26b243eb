# SPDX-License-Identifier: LGPL-2.1-or-later
suites += {
  'hogdetect': {'main': files('hogdetect.c'), 'oclgrind': true, 'sources': files('expect-hog.c')},
}
