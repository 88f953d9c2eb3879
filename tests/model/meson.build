model_sources = files(
  'actions.c', 'choices.c', 'compare.c', 'frame.c', 'host.c', 'program.c', 'real.c', 'reference.c', 'systems.c',
)
test_programs += {'model': [files('model.c', 'unfused.c'), model_sources]}
foreach name, sources : {'soak': ['soak.c', 'unfused.c'], 'record': ['record.c']}
  executable(name, sources, model_sources,
    include_directories: test_includes,
    dependencies: covey_internal_dep,
    build_by_default: false,
  )
endforeach
