test_programs += {
  'failed_allocations': files('allocations.c', 'calls.c'),
  'misuse': files('calls.c', 'misuse.c', 'misuse_in_systems.c', 'old_descriptors.c'),
  'limits': files('limits.c'),
  'churn': files('churn.c'),
}
if 'base_memory' in test_programs
  test_programs += {'failed_mappings': files('mappings.c')}
  test_link_args += {'failed_mappings': mapping_wraps}
endif
