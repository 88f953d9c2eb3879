# An archive, so that a program takes only the parts that it uses, `main` included.
test_support_dep = declare_dependency(
  link_with: static_library('test-support',
    files(
      'allocator.c', 'check.c', 'errors.c', 'fixture.c', 'ledger.c', 'main.c', 'rendezvous.c', 'scene.c',
      'suite.c',
    ),
    include_directories: [test_includes, public_includes],
    dependencies: [cmocka_dep, threads_dep],
  ),
  include_directories: test_includes,
)
