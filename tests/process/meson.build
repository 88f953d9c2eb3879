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
