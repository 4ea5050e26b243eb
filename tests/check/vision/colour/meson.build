# SPDX-License-Identifier: LGPL-2.1-or-later
suites += {'colour': {'main': files('colour.c'), 'oclgrind': true}}
