# SPDX-License-Identifier: LGPL-2.1-or-later
support_dep = declare_dependency(
  link_with: static_library('support', 'expect-regions.c', 'picture.c', 'scratch.c', 'support.c',
    dependencies: check_deps),
  include_directories: include_directories('.'),
  dependencies: check_deps,
)
judged = files('judged.c')
madeup = files('madeup.c')
spots = files('spots.c')
