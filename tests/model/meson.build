model_sources = files('frame.c', 'program.c', 'real.c', 'reference.c')
test_programs += {'model': [files('model.c'), model_sources]}
executable('soak', 'soak.c', model_sources,
  include_directories: test_includes,
  dependencies: covey_internal_dep,
  build_by_default: false,
)
