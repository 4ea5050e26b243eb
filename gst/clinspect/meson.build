# SPDX-License-Identifier: LGPL-2.1-or-later
install_headers('api.h', 'clinspect.h', 'job.h', 'opencl.h',
  subdir: 'gstreamer-1.0/gst/clinspect')

# For programs that use the public API alone, as they would through pkg-config.
clinspect_dep = declare_dependency(link_with: library,
  include_directories: include_directories('../..'), dependencies: [gst_dep, opencl_dep])

import('pkgconfig').generate(
  name: 'gstreamer-clinspect-1.0',
  description: 'Results and device frames of the GStreamer inspection elements',
  libraries: ['-L${libdir}', '-lgstclinspect-1.0'],
  requires: [gst_dep, opencl_dep],
  subdirs: 'gstreamer-1.0',
  variables: {'pluginsdir': '${libdir}/gstreamer-1.0'},
)

introspection = get_option('introspection')
typelib = []
if (dependency('gobject-introspection-1.0', required: introspection).found() and
    find_program('g-ir-scanner', required: introspection).found())
  typelib = import('gnome').generate_gir(library,
    sources: ['clinspect.h', 'job.h'],
    namespace: 'GstClInspect',
    nsversion: '1.0',
    identifier_prefix: 'GstCl',
    symbol_prefix: 'gst_cl',
    header: 'gst/clinspect/job.h',
    export_packages: 'gstreamer-clinspect-1.0',
    includes: 'Gst-1.0',
    fatal_warnings: get_option('werror'),
    extra_args: '--quiet',
    install: true,
  )
  subdir('python')
endif
typelib_dir = meson.current_build_dir()
