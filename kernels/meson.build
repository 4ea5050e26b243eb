# SPDX-License-Identifier: LGPL-2.1-or-later
kernels = import('gnome').compile_resources('kernels', 'kernels.gresource.xml',
  c_name: 'gst_cl_kernels')
