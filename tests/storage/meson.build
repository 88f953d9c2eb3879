test_programs += {'lists': files('lists.c')}
test_programs += {'storage': files(
  'blobs.c',
  'buffers.c',
  'cleanup.c',
  'entities.c',
  'finder.c',
  'generations.c',
  'hierarchy.c',
  'hooks.c',
  'journal.c',
  'other_compilers.c',
  'prefabs.c',
  'quick_calls.c',
  'types.c',
)}
