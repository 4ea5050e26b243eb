# SPDX-License-Identifier: LGPL-2.1-or-later
sources = files(
  'cl/batch.c',
  'cl/context.c',
  'cl/copymeta.c',
  'cl/device.c',
  'cl/error.c',
  'cl/frame.c',
  'cl/hostframe.c',
  'cl/memory.c',
  'cl/program.c',
  'cl/queue.c',
  'cl/sharing.c',
  'cl/upload.c',
  'cl/view.c',

  'inspect/align.c',
  'inspect/area.c',
  'inspect/hogfile.c',
  'inspect/hoggeometry.c',
  'inspect/hoggroup.c',
  'inspect/hogmodel.c',
  'inspect/hogpyramid.c',
  'inspect/hogscan.c',
  'inspect/imagefile.c',
  'inspect/lighting.c',
  'inspect/rank.c',
  'inspect/reference.c',
  'inspect/referencefile.c',
  'inspect/regions.c',
  'inspect/json.c',
  'inspect/linefile.c',
  'inspect/result.c',

  'elements/absdiff.c',
  'elements/anomaly.c',
  'elements/detector.c',
  'elements/elements.c',
  'elements/filter.c',
  'elements/formats.c',
  'elements/hogdetect.c',
  'elements/minmax.c',
  'elements/pairing.c',
  'elements/preset.c',
  'elements/presetfile.c',
  'elements/report.c',
  'elements/sobel.c',
  'elements/threshold.c',
  'elements/transform.c',
)
dependencies = [gst_dep, gst_base_dep, gst_video_dep, gio_dep, json_dep, yaml_dep, opencl_dep, m_dep]
includes = include_directories('.')

if cairo_dep.found()
  sources += files('inspect/canvas.c', 'elements/overlay.c')
  dependencies += declare_dependency(dependencies: cairo_dep, compile_args: '-DHAVE_CAIRO')
endif

if analytics_dep.found()
  sources += files('inspect/analytics.c')
  dependencies += declare_dependency(dependencies: analytics_dep, compile_args: '-DHAVE_ANALYTICS')
endif

presets_dir = meson.project_source_root() / 'pipelines' / 'presets'
presets = custom_target('presets', output: 'presets.c', depfile: 'presets.d',
  command: [find_program('embed-presets'), find_program('glib-compile-resources'), presets_dir,
    '@OUTPUT@', '@DEPFILE@'])
install_subdir(presets_dir, strip_directory: true,
  install_dir: get_option('datadir') / 'gstreamer-1.0' / 'presets')

internal = static_library('gstclinspect-internal', sources, kernels, presets,
  c_args: cc.get_supported_arguments('-ftree-vectorize'),
  dependencies: dependencies,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
# For programs that use the internals. They must not load the plugin as well.
internal_dep = declare_dependency(link_whole: internal, include_directories: includes,
  dependencies: dependencies)

library = shared_library('gstclinspect-1.0',
  dependencies: internal_dep,
  version: meson.project_version(),
  install: true,
)

subdir('clinspect')
subdir('elements')
