# SPDX-License-Identifier: LGPL-2.1-or-later
parts = {'sources': files('parts.c'), 'dependencies': clinspect_dep}
suites += {'absdiff': parts + {'main': files('absdiff.c'), 'oclgrind': true}}
foreach name : ['adapt', 'channels', 'flex', 'unseen']
  suites += {'absdiff-' + name: parts + {'main': files(name + '.c'), 'oclgrind': true}}
endforeach
foreach name : ['pairing', 'reference']
  suites += {name: parts + {'main': files(name + '.c')}}
endforeach
