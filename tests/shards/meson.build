ring_sources = files('ring.c')
test_programs += {'shards': ring_sources + files(
  'built_ins.c',
  'cargo.c',
  'ghosts.c',
  'mistakes.c',
  'results.c',
  'rig.c',
  'versions.c',
  'wanderers.c',
)}

if is_variable('examples')
  test_programs += {'sharded_examples': [ring_sources, files('examples.c', 'rig.c'), melt_sources, wolf_sheep_sources]}
  test_dependencies += {'sharded_examples': declare_dependency(include_directories: example_includes)}
endif
