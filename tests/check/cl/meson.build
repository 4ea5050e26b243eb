# SPDX-License-Identifier: LGPL-2.1-or-later
suites += {'selftest': {'main': files('selftest.c'), 'storages': ['image'], 'dependencies': internal_dep}}
