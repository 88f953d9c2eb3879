test_programs += {
  'inspect': files('captured.c', 'contents.c', 'failures.c', 'parts.c', 'schedule.c'),
  'inspect_profile': files('captured.c', 'profile.c', '../../src/inspect/profile.c'),
}
test_dependencies += {'inspect_profile': declare_dependency(compile_args: '-Dcvy_os_nanoseconds=test_clock')}

inspect_awkward = executable('inspect-awkward', 'awkward.c', dependencies: covey_internal_dep)
inspect_python = find_program('python3', required: false)
if inspect_python.found()
  inspect_unused = executable('inspect-unused', 'unused.c', dependencies: covey_internal_dep)
  foreach check : ['json', 'dot', 'locale', 'link']
    test('inspect_' + check, inspect_python,
      args: [files('tools.py'), check, inspect_awkward, inspect_unused],
      timeout: 120,
    )
  endforeach
endif
