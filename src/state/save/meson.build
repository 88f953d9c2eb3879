save_sources = files(
  'decode_types.c',
  'decoder.c',
  'encoder.c',
  'file.c',
  'format.c',
  'load.c',
  'save.c',
  '../../world/save.c',
)
