# SPDX-License-Identifier: LGPL-2.1-or-later
command_sources += files('inspection.c')
