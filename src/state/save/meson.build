save_sources = files(
  'decode_store.c',
  'decode_types.c',
  'decoder.c',
  'encode_store.c',
  'encoder.c',
  'file.c',
  'format.c',
  'install.c',
  'load.c',
  'save.c',
  '../../world/save.c',
)
