test_programs += {'commands': files(
  'children.c',
  'inherited.c',
  'merging.c',
  'payloads.c',
  'pending.c',
  'query_commands.c',
  'replay_order.c',
  'series.c',
)}
