test_programs += {
  'parcels': files(
    'crowds.c', 'damage.c', 'endpoints.c', 'ids.c', 'limits.c', 'model.c', 'reloads.c', 'restores.c',
    'sample.c', 'stand_ins.c', 'trial.c',
  ),
}
test_dependencies += {
  'parcels': declare_dependency(compile_args: '-DPARCEL_TESTS_FOLDER="@0@"'.format(meson.current_source_dir())),
}
