manual_runner = files('manual.py')
docs_flags = get_option('b_coverage') ? ['--coverage'] : []
if get_option('b_sanitize') != 'none'
  docs_flags += '-fsanitize=' + get_option('b_sanitize')
endif

test('docs', find_program('python3'),
  args: [manual_runner, 'c', covey_archive.full_path(), cc.cmd_array(), docs_flags],
  depends: covey_archive,
  timeout: 120,
)
