python = find_program('python3', required: get_option('tests'))
if not is_variable('examples') or not python.found()
  subdir_done()
endif

foreach name, program : examples
  test('example_' + name, python, args: [files('check.py'), program, examples['battle']], timeout: 120)
endforeach

# An interpreter that was not built with a sanitizer cannot load a library that was.
if get_option('b_sanitize') == 'none' and get_option('default_library') != 'static'
  shared = get_option('default_library') == 'both' ? covey_library.get_shared_lib() : covey_library
  test('example_python', python,
    args: [files('check.py', '../../examples/python/cooling.py'), shared],
    timeout: 120,
  )
endif

test_programs += {'battle': files('battle.c', '../../examples/battle/simulation.c') + mock_host_sources}
test_dependencies += {'battle': declare_dependency(include_directories: example_includes)}
