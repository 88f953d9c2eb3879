state_sources = files(
  'diff.c',
  'hash.c',
  'image.c',
  'image_shared.c',
  'progress.c',
  'snapshot.c',
  'transfer.c',
  'validate.c',
  'validate_schedule.c',
  '../world/state.c',
  '../world/state_snapshots.c',
)
