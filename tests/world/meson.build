test_programs += {'world': files(
  'appending.c',
  'colony.c',
  'determinism.c',
  'ensembles.c',
  'failing.c',
  'host_pools.c',
  'keys.c',
  'lifetime.c',
  'readers.c',
  'recycled_ids.c',
  'started_steps.c',
)}

if have_cpp
  test_programs += {'cplusplus': files('cplusplus.cpp')}
endif
