test_programs += {'commands': files(
  'merging.c',
  'payloads.c',
  'pending.c',
  'query_commands.c',
  'replay_order.c',
  'series.c',
)}
