test_programs += {'schedule': files(
  'access.c',
  'building_blocks.c',
  'conflicts.c',
  'drawn_schedules.c',
  'entity_jobs.c',
  'events.c',
  'fixed_steps.c',
  'in_place.c',
  'ordering.c',
  'parallelism.c',
  'systems.c',
  'trace.c',
)}
