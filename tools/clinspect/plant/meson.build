# SPDX-License-Identifier: LGPL-2.1-or-later
plant_sources = files('absent.c', 'listener.c', 'plant.c', 'status.c')
plant_libraries = [gst_dep, gst_video_dep, gio_dep, json_dep]
plant_arguments = []

mosquitto_dep = dependency('libmosquitto', version: '>= 2.0', required: get_option('mqtt'))
if mosquitto_dep.found()
  plant_sources += files('mqtt/broker.c', 'mqtt/command.c', 'mqtt/follower.c', 'mqtt/forwarder.c',
    'mqtt/outlet.c')
  plant_libraries += mosquitto_dep
  plant_arguments += '-DHAVE_MQTT'
endif

modbus_dep = dependency('libmodbus', required: get_option('modbus'))
if modbus_dep.found()
  plant_sources += files('plc/registers.c', 'plc/server.c')
  plant_libraries += modbus_dep
  plant_arguments += '-DHAVE_MODBUS'
endif

soup_dep = dependency('libsoup-3.0', required: get_option('serve'))
if soup_dep.found()
  plant_sources += files('page/gate.c', 'page/history.c', 'page/metrics.c', 'page/preview.c',
    'page/server.c')
  plant_sources += custom_target('web', output: 'web.c', depfile: 'web.d',
    command: [embed_folder, 'web', meson.current_source_dir() / 'page/web', '@OUTPUT@',
      '@DEPFILE@'])
  plant_libraries += soup_dep
  plant_arguments += '-DHAVE_SERVE'
endif

# Whole, since nothing calls the code that registers the page's files.
plant_dep = declare_dependency(
  link_whole: static_library('plant', plant_sources, include_directories: [includes, include_directories('..')],
    c_args: plant_arguments,
    dependencies: plant_libraries),
  dependencies: plant_libraries,
)
