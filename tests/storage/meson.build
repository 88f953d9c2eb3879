test_programs += {'collection': files('collection.c')}
test_programs += {'storage': files(
  'blobs.c',
  'buffers.c',
  'cleanup.c',
  'entities.c',
  'generations.c',
  'hierarchy.c',
  'hooks.c',
  'prefabs.c',
  'types.c',
)}
