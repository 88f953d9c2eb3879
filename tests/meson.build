cmocka_dep = dependency('cmocka', required: get_option('tests'))
if not cmocka_dep.found()
  subdir_done()
endif

# Each folder adds its cmocka programs to these, by name, or declares a test() of its own.
test_programs = {}
test_link_args = {}
test_dependencies = {}
test_includes = include_directories('.')
test_support_dep = declare_dependency()

foreach folder : [
  'support', 'base', 'jobs', 'storage', 'query', 'commands', 'schedule', 'world', 'state', 'inspect',
  'save', 'followers', 'sparse', 'sorting', 'process', 'model', 'faults', 'examples', 'boids', 'docs',
  'versions', 'variants', 'reload', 'json', 'watch', 'page', 'explorer', 'parcels', 'shards', 'mpi',
  'tutorial', 'cpp', 'python', 'packages',
]
  subdir(folder)
endforeach

foreach name, sources : test_programs
  program = executable('test-' + name, sources,
    include_directories: test_includes,
    dependencies: [test_support_dep, covey_internal_dep, cmocka_dep, math_dep, test_dependencies.get(name, [])],
    link_args: test_link_args.get(name, []),
  )
  # The model's test takes longest, so it starts first. The timeout only ends a test that hangs.
  test(name, program, timeout: 300, priority: name == 'model' ? 1 : 0)
endforeach
