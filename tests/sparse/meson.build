test_programs += {'sparse': files('commands.c', 'events.c', 'local.c', 'rule.c', 'state.c', 'terms.c', 'values.c')}
