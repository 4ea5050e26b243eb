# SPDX-License-Identifier: LGPL-2.1-or-later
liblinear_dep = cc.find_library('linear', has_headers: 'linear.h', required: get_option('trainer'))
if liblinear_dep.found()
  trainer = executable('clinspect-train', 'engine.c', 'folder.c', 'main.c', 'svm.c', 'training.c',
    dependencies: [internal_dep, liblinear_dep],
    install: true,
  )
endif
