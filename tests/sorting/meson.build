test_programs += {'sorting': files('bids.c', 'groups.c', 'sort.c', 'sums.c')}
