test_programs += {'commands': files(
  'children.c',
  'inherited.c',
  'merging.c',
  'parts.c',
  'payloads.c',
  'pending.c',
  'query_commands.c',
  'replay_order.c',
  'series.c',
  'set_field.c',
)}
