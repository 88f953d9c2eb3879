test_programs += {
  'fields': files('fields.c') + files('../inspect/captured.c'),
  'hash': files('hash.c', 'sample.c'),
  'kinds': files('kinds.c'),
  'validate': files('validate.c', 'sample.c'),
  'snapshot': files('snapshot.c', 'rollback.c', 'sample.c'),
  'incremental': files('incremental.c', 'random_history.c', 'trim.c', 'sample.c'),
  'scene': files('scene.c', 'sample.c'),
}

test('golden', executable('test-golden', 'golden_program.c', dependencies: covey_dep), timeout: 120)
