# SPDX-License-Identifier: LGPL-2.1-or-later
# The product as its users run it: whole commands, with real servers beside them.

# GStreamer loads only the first plugin file of each name, so these hide the real sources.
subdir('stand-ins')

# Each suite is test_NAME.py. An isolated one has a network of its own, with nothing but loopback.
system_suites = {
  'calibrate': {},
  'cameras': {'isolated': true},
  'commands': {'isolated': true},
  'corrections': {},
  'damage': {},
  'download': {'isolated': true},
  'inspect': {},
  'installing': {'isolated': true},
  'jobs': {},
  'links': {},
  'lots': {'isolated': true},
  'modbus': {'isolated': true},
  'mqtt': {'isolated': true},
  'operator': {'isolated': true},
  'outages': {'isolated': true},
  'pages': {},
  'people': {},
  'reading': {},
  'recipes': {},
  'records': {'isolated': true},
  'reports': {'isolated': true},
  'review': {'isolated': true},
  'schema': {},
  'setup': {'isolated': true},
  'teach': {},
  'teach_modes': {},
  'triggers': {'isolated': true},
  'tutorial': {'isolated': true},
  'zones': {},
}
system_env = environment(test_env + {'STAND_INS': stand_ins_dir,
  'CALIBRATOR': calibrator.length() > 0 ? 'built' : ''})
system_env.prepend('PATH', command_dir)
foreach name, suite : cairo_dep.found() ? system_suites : {}
  test(name, suite.get('isolated', false) ? find_program('isolated') : find_program('env'),
    args: [system_python.full_path(), '-m', 'pytest', '-q', '-rs', '-p', 'no:cacheprovider',
      files('test_@0@.py'.format(name))],
    env: system_env, depends: [calibrator, command, plugin, stand_ins], suite: 'system', timeout: 900)
endforeach
