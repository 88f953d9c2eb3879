# MPI is not instrumented, so ThreadSanitizer has nothing to say of it. Coverage counts only the core.
if not is_variable('examples') or not python.found() or get_option('mpi').disabled()
  subdir_done()
elif 'thread' in get_option('b_sanitize') or get_option('b_coverage')
  subdir_done()
endif

mpi_check = files('scenarios.py')
driver_sources = [files('driver.c', 'failures.c', 'results.c'), ring_sources, melt_sources, wolf_sheep_sources]
is_sanitized = get_option('b_sanitize') != 'none'

mpi_launcher = find_program('mpirun', required: false)
if 'mpi' in addon_deps and mpi_launcher.found()
  mpi_driver = executable('driver', driver_sources,
    include_directories: [test_includes, example_includes],
    dependencies: [addon_deps['mpi'], math_dep],
  )
  mpi_manual = executable('manual',
    custom_target(
      input: ['extract.sed', '../../docs/shards.md'],
      output: 'manual.c',
      command: [find_program('sed'), '-n', '-f', '@INPUT@'],
      capture: true,
    ),
    dependencies: addon_deps['mpi'],
  )
  test('mpi', python,
    args: [mpi_check, mpi_launcher.full_path(), mpi_driver, examples['melt'], examples['wolf_sheep'], mpi_manual,
      is_sanitized ? 'Results' : []],
    timeout: 300,
  )
else
  test('mpi', python, args: mpi_check)
endif

# The addon is small, so a second MPI needs no second build of Covey: the driver compiles the addon again.
mpich_dep = dependency('mpich', required: false, include_type: 'system')
mpich_launcher = find_program('mpirun.mpich', required: false)
if not is_sanitized and mpich_dep.found() and mpich_launcher.found()
  mpich_driver = executable('mpich-driver', mpi_sources, driver_sources,
    include_directories: [test_includes, example_includes, include_directories('../../addons/mpi/include')],
    dependencies: [covey_dep, mpich_dep, math_dep],
  )
  test('mpich', python,
    args: [mpi_check, mpich_launcher.full_path(), mpich_driver, '', '', '', 'Results', 'Failures'],
    timeout: 300,
  )
elif not is_sanitized
  test('mpich', python, args: mpi_check)
endif
