state_sources = files(
  'diff.c',
  'hash.c',
  'image.c',
  'image_shared.c',
  'scene.c',
  'transfer.c',
  'validate.c',
)
