# SPDX-License-Identifier: LGPL-2.1-or-later
suites += {'web': {'main': files('web.c'), 'storages': ['buffer'], 'sources': judged,
                   'dependencies': clinspect_dep}}
