# SPDX-License-Identifier: LGPL-2.1-or-later
suites += {'trial': {'main': files('trial.c'), 'storages': ['image'], 'dependencies': internal_dep}}
