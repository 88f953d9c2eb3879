test_programs += {'save': files('damage.c', 'files.c', 'round_trip.c', 'sample.c', 'saved.c', 'types.c')}
test_dependencies += {
  'save': declare_dependency(compile_args: '-DSAVE_TESTS_FOLDER="@0@"'.format(meson.current_source_dir())),
}
