test('tutorial', find_program('python3'),
  args: [files('follow.py'), covey_archive.full_path(), cc.cmd_array(), docs_flags],
  depends: covey_archive,
  timeout: 120,
)
