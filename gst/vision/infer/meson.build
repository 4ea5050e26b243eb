# SPDX-License-Identifier: LGPL-2.1-or-later
if get_option('onnx').allowed()
  sources += files('boxes.c', 'ultralytics.c')
  elements += 'infer'
endif
