# SPDX-License-Identifier: LGPL-2.1-or-later
# Each folder adds its sources, the libraries that they need, and the elements that they serve.
sources = []
dependencies = [gst_dep, gst_base_dep, gst_video_dep, gio_dep, opencl_dep, m_dep]
elements = ['minmax', 'sobel']
includes = include_directories('.', '..')

subdir('cl')
subdir('results')
subdir('files')
subdir('nn')
subdir('sources')
subdir('vision/code')
subdir('vision/classify')
subdir('vision/colour')
subdir('vision/health')
subdir('vision/hog')
subdir('vision/infer')
subdir('vision/locate')
subdir('vision/measure')
subdir('vision/novelty')
subdir('vision/rectify')
subdir('vision/onnx')
subdir('vision/reference')
subdir('vision/regions')
subdir('vision/resize')
subdir('vision/text')
subdir('vision/track')
subdir('vision/web')
subdir('draw')
subdir('base')
subdir('job')

element_list = ''
foreach name : elements
  sources += files('elements' / name + '.c')
  element_list += 'ELEMENT(cl@0@) '.format(name)
endforeach
element_list += 'ELEMENT(cljob)'
configure_file(output: 'element-list.h', configuration: {'ELEMENTS': element_list})

presets_dir = meson.project_source_root() / 'pipelines' / 'presets'
install_subdir(presets_dir, strip_directory: true,
  install_dir: get_option('datadir') / 'gstreamer-1.0' / 'presets')

embed_folder = [find_program('embed-folder'), find_program('glib-compile-resources')]
foreach name, folder : {'kernels': meson.project_source_root() / 'kernels', 'presets': presets_dir}
  sources += custom_target(name, output: name + '.c', depfile: name + '.d',
    command: [embed_folder, name, folder, '@OUTPUT@', '@DEPFILE@'])
endforeach

internal = static_library('gstclinspect-internal', sources,
  include_directories: includes,
  c_args: cc.get_supported_arguments('-ftree-vectorize'),
  dependencies: dependencies,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
# For programs that use the internals. They must not load the plugin as well.
internal_dep = declare_dependency(link_whole: internal, include_directories: includes,
  dependencies: dependencies)

# The library looks for it beside itself.
zxing_reader = []
if zxing_sources.length() > 0
  zxing_reader = executable('clinspect-zxing', zxing_sources,
    include_directories: includes,
    cpp_args: zxing_arguments,
    dependencies: zxing_dep,
    install: true,
    install_dir: get_option('libdir') / meson.project_name(),
  )
endif

# Whatever builds the library builds that too.
zxing_stamp = custom_target(output: 'zxing.stamp', depends: zxing_reader,
  command: ['touch', '@OUTPUT@'])

library = shared_library('gstclinspect-1.0',
  dependencies: internal_dep,
  link_depends: zxing_stamp,
  version: meson.project_version(),
  install: true,
)

subdir('clinspect')
subdir('elements')
