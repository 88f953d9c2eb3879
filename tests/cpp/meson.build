if not have_cpp
  subdir_done()
endif
cxx = meson.get_compiler('cpp')

# The programs hold many small templates, which take several times as long to optimise as the tests to run.
foreach name, part : {
  'cpp': [files('exceptions.cpp', 'from_c.c', 'systems.cpp', 'types.cpp'), []],
  'cpp-no-exceptions': [files('no_exceptions.cpp'), ['cpp_eh=none', 'cpp_rtti=false']],
}
  test(name,
    executable('test-' + name, part[0],
      dependencies: [test_support_dep, covey_internal_dep, cmocka_dep],
      override_options: part[1] + ['optimization=0'],
    ),
    suite: 'cpp',
    timeout: 120,
  )
endforeach

test('cpp-misuse', find_program('python3'), args: [files('misuse.py'), cxx.cmd_array()], suite: 'cpp', timeout: 120)
test('docs-cpp', find_program('python3'),
  args: [manual_runner, 'cpp', covey_archive.full_path(), cxx.cmd_array(), docs_flags],
  depends: covey_archive,
  suite: 'cpp',
  timeout: 120,
)
