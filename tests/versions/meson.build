test_programs += {'versions': files('details.c', 'fields.c', 'kinds.c', 'patches.c', '../save/in_memory.c')}
test_dependencies += {
  'versions': declare_dependency(compile_args: '-DVERSION_TESTS_FOLDER="@0@"'.format(meson.current_source_dir())),
}
