test_programs += {'query': files(
  'batches.c',
  'changes.c',
  'matching.c',
  'switches.c',
  'whole_query.c',
)}
