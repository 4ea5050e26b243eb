# SPDX-License-Identifier: LGPL-2.1-or-later
foreach name : ['adapt', 'channels', 'flex', 'unseen']
  suites += {'absdiff-' + name: {
    'main': files(name + '.c'), 'oclgrind': true, 'sources': 'parts.c',
  }}
endforeach
