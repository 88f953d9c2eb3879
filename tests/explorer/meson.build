# It links the libraries as a user's program does, so that the addon and the test share one copy of Covey.
if 'explorer' in addon_deps
  test('explorer', executable('test-explorer',
      'client.c', 'edits.c', 'entities.c', 'guards.c', 'hosting.c', 'search.c', 'time.c', 'watches.c',
      dependencies: [test_support_dep, addon_deps['explorer'], cmocka_dep, math_dep],
    ),
    timeout: 300,
  )
endif
