python = find_program('python3', required: get_option('tests'))
if not is_variable('examples') or not python.found()
  subdir_done()
endif

optional_packages = (have_chipmunk ? ['chipmunk'] : []) + (have_sdl ? ['sdl'] : [])
optional_packages += have_explorer ? ['explorer'] : []
foreach name, program : examples
  test('example_' + name, python,
    args: [files('check.py'), program, examples['battle'], optional_packages],
    timeout: 120,
  )
endforeach

test_programs += {'battle': files('battle.c', '../../examples/battle/simulation.c') + mock_host_sources}
test_programs += {'melt': files('melt.c') + melt_sources}
test_programs += {'wolf_sheep': files('wolf_sheep.c', 'sequential.c') + wolf_sheep_sources}
foreach name : ['battle', 'melt', 'wolf_sheep']
  test_dependencies += {name: declare_dependency(include_directories: example_includes)}
endforeach
