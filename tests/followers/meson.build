test_programs += {'followers': files(
  'followers.c',
  'growth.c',
  'indexes.c',
  'random_changes.c',
  'reactions.c',
  'relations.c',
  'rewinding.c',
  'value_filters.c',
  'walks.c',
)}
