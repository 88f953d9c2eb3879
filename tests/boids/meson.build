if not is_variable('boids_dep')
  subdir_done()
endif

test_programs += {'boids': files('flock.c')}
test_dependencies += {'boids': boids_dep}

python = find_program('python3', required: get_option('tests'))
if python.found()
  test('boids_program', python,
    args: [files('program.py'), examples['boids'], have_sdl ? 'window' : 'headless'],
    timeout: 300,
  )
endif
