# SPDX-License-Identifier: LGPL-2.1-or-later
# Each target is NAME.c, with its first inputs in seeds/NAME/. The tests drive it with seeded edits
# of those; the script beside this file drives it with libFuzzer.
fuzz_targets = [
  'camera',
  'job',
  'model',
  'network',
  'original',
  'picture',
  'reference',
  'report',
]

# The target "report" tries the command's own code.
report_sources = []
foreach name : ['cli', 'report/reasons', 'store/database', 'store/parts', 'store/record',
    'store/report', 'store/reserve']
  report_sources += files('../../tools/clinspect' / name + '.c')
endforeach
report_dep = declare_dependency(sources: report_sources, dependencies: dependency('sqlite3'),
  include_directories: include_directories('../../tools/clinspect'))

foreach name : fuzz_targets
  needs = [internal_dep, name == 'report' ? report_dep : []]
  test('mutate-' + name,
    executable('mutate-' + name, name + '.c', 'mutate.c', dependencies: needs),
    args: meson.current_source_dir() / 'seeds' / name, suite: 'fuzz', timeout: 600)
  if '-fsanitize=fuzzer-no-link' in get_option('c_args')
    executable('fuzz-' + name, name + '.c', dependencies: needs, link_args: '-fsanitize=fuzzer')
  endif
endforeach

foreach name : ['camera-limits', 'learned-limits',
    'model-limits', 'original-limits', 'picture-limits', 'stored-limits']
  test(name,
    executable(name, name + '.c', dependencies: internal_dep,
      c_args: get_option('b_sanitize') == 'none' ? [] : '-DSANITIZED'),
    env: {'G_TEST_SRCDIR': meson.current_source_dir()}, suite: 'fuzz', timeout: 600)
endforeach
