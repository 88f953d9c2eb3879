test_programs += {'query': files(
  'batches.c',
  'changes.c',
  'columns.c',
  'matching.c',
  'parents.c',
  'row_lists.c',
  'shuffled.c',
  'switches.c',
  'whole_query.c',
)}
