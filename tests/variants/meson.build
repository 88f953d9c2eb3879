test_programs += {'variants': files('fields.c', 'trees.c', 'carrying.c', 'crowds.c', 'streaming.c')}
