# SPDX-License-Identifier: LGPL-2.1-or-later
# ONNX Runtime is loaded at run time, so building these needs nothing of it.
if get_option('onnx').allowed()
  sources += files('lists.c', 'runtime.c', 'session.c')
endif
