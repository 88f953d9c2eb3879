if 'json' not in addon_deps
  subdir_done()
endif

json_test_dep = declare_dependency(
  sources: files('../save/sample.c'),
  compile_args: '-DHARBOUR_PATH="@0@"'.format(meson.current_source_dir() / 'harbour.json'),
  dependencies: addon_objects['json'],
)
json_sources = files(
  'errors.c', 'limits.c', 'loading.c', 'mutate.c', 'random_worlds.c', 'saving.c', 'scenes.c', 'trial.c',
)
json_wraps = ['-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc']
if cc.has_multi_link_arguments(json_wraps)
  json_sources += files('memory.c')
  test_link_args += {'json': json_wraps}
endif
test_programs += {'json': json_sources}
test_dependencies += {'json': json_test_dep}

json_python = find_program('python3', required: false)
if json_python.found()
  json_program = executable('json-program', 'program.c', '../save/sample.c',
    include_directories: test_includes,
    dependencies: addon_deps['json'],
  )
  json_level = executable('json-level',
    custom_target(
      input: ['outside.py', '../../docs/json.md'],
      output: 'level.c',
      command: [json_python, '@INPUT0@', 'extract'],
      capture: true,
    ),
    dependencies: addon_deps['json'],
  )
  foreach check : ['schema', 'locale', 'manual', 'dump', 'compare']
    test('json_' + check, json_python,
      args: [files('outside.py'), check, json_program, json_level, addon_programs['covey-dump']],
      timeout: 120,
    )
  endforeach
endif
