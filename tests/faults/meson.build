test_programs += {
  'failed_allocations': files('allocations.c', 'calls.c'),
  'misuse': files('calls.c', 'misuse.c', 'misuse_in_systems.c', 'old_descriptors.c'),
  'limits': files('limits.c'),
  'churn': files('churn.c'),
}
