model_sources = files(
  'actions.c', 'choices.c', 'compare.c', 'frame.c', 'host.c', 'indexes.c', 'program.c', 'reactions.c', 'real.c',
  'reference.c', 'reference_contention.c', 'reference_reactions.c', 'reference_relations.c',
  'reference_variants.c', 'rollback.c', 'sorting.c', 'systems.c', 'variants.c',
)
test_programs += {'model': [files('model.c', 'unfused.c'), model_sources]}
foreach name, sources : {'soak': ['soak.c', 'unfused.c'], 'record': ['record.c']}
  executable(name, sources, model_sources,
    include_directories: test_includes,
    dependencies: covey_internal_dep,
    build_by_default: false,
  )
endforeach
