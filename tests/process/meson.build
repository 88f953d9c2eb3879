# These tests fork, take signals and load plugins with dlopen.
if host_machine.system() == 'windows'
  subdir_done()
endif

test_programs += {'process': files('fork.c', 'signals.c', 'thread_local.c')}

private_copy = shared_module('private-copy', 'private_copy.c', dependencies: covey_internal_dep)
test_dependencies += {
  'process': declare_dependency(
    compile_args: '-DPRIVATE_COPY="@0@"'.format(private_copy.full_path()),
    # This gives the test a file that needs the plugin, so that building the test builds the plugin.
    sources: custom_target(output: 'private_copy_built.h', input: private_copy, command: ['true'], capture: true),
    dependencies: dependency('dl'),
  ),
}

# These plugins find Covey in the program that loads them.
test_programs += {'plugins': files('plugins.c')}
plugins = []
foreach version : ['1', '2', '3']
  plugins += shared_module('plugin-' + version, 'plugin.c',
    name_prefix: '',
    name_suffix: 'so',
    c_args: '-DVERSION=' + version,
    include_directories: [test_includes, public_includes],
  )
endforeach
test_link_args += {'plugins': ['-rdynamic']}
test_dependencies += {
  'plugins': declare_dependency(
    compile_args: '-DPLUGIN_FOLDER="@0@"'.format(meson.current_build_dir()),
    sources: custom_target(output: 'plugins_built.h', input: plugins, command: ['true'], capture: true),
    link_whole: covey_archive,
    dependencies: dependency('dl'),
  ),
}
