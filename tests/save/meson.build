test_programs += {'save': files('damage.c', 'files.c', 'round_trip.c', 'sample.c', 'in_memory.c', 'saved_sample.c', 'types.c')}
test_dependencies += {
  'save': declare_dependency(compile_args: '-DSAVE_TESTS_FOLDER="@0@"'.format(meson.current_source_dir())),
}

# This program forks, and watches POSIX's calls.
flush_wraps = ['-Wl,--wrap=fsync']
if cc.has_multi_link_arguments(flush_wraps) and host_machine.system() != 'windows'
  test_programs += {'save_replacing': files('replacing.c')}
  test_link_args += {'save_replacing': flush_wraps}
endif
