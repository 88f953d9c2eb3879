save_sources = files(
  'checksum.c',
  'decode_types.c',
  'decoder.c',
  'describe.c',
  'encoder.c',
  'file.c',
  'format.c',
  'load.c',
  'save.c',
  '../../world/save.c',
)
