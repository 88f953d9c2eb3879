test_programs += {
  'failed_allocations': files('allocations.c', 'calls.c', 'sweep.c'),
  'failed_sparse_allocations': files('sparse.c', 'sweep.c'),
  'failed_sorting': files('sorting.c', 'sweep.c'),
  'failed_variants': files('variants.c', 'sweep.c'),
  'misuse': files('calls.c', 'misuse.c', 'misuse_in_systems.c', 'old_descriptors.c'),
  'limits': files('limits.c'),
  'churn': files('churn.c'),
  'failed_followers': files('followers.c', 'sweep.c', '../followers/followers.c'),
}
if 'base_memory' in test_programs
  test_programs += {'failed_mappings': files('mappings.c')}
  test_link_args += {'failed_mappings': mapping_wraps}
endif
