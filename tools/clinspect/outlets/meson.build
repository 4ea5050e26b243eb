# SPDX-License-Identifier: LGPL-2.1-or-later
command_sources += files('absent.c', 'listener.c', 'montage.c', 'plant.c', 'status.c', 'viewer.c')

mosquitto_dep = dependency('libmosquitto', version: '>= 2.0', required: get_option('mqtt'))
if mosquitto_dep.found()
  command_sources += files('mqtt/broker.c', 'mqtt/command.c', 'mqtt/follower.c', 'mqtt/forwarder.c',
    'mqtt/outbox.c', 'mqtt/outlet.c')
  command_libraries += mosquitto_dep
  command_arguments += '-DHAVE_MQTT'
endif

modbus_dep = dependency('libmodbus', required: get_option('modbus'))
if modbus_dep.found()
  command_sources += files('plc/registers.c', 'plc/server.c')
  command_libraries += modbus_dep
  command_arguments += '-DHAVE_MODBUS'
endif
