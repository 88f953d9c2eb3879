test_programs += {'watch': files('authors.c', 'changes.c', 'oracle.c', 'values.c')}
