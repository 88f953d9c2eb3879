test_programs += {'query': files(
  'batches.c',
  'changes.c',
  'matching.c',
  'parents.c',
  'row_lists.c',
  'switches.c',
  'whole_query.c',
)}
