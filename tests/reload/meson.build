test_programs += {
  'reload': files('changes.c', 'holders.c', 'old_code.c', 'refusals.c', 'terms.c', 'units.c'),
  'failed_reloads': files('faults.c', 'units.c', '../faults/sweep.c'),
}

# The other program loads a plugin with dlopen.
if host_machine.system() == 'windows'
  subdir_done()
endif

test_programs += {
  'reload_skirmish': files('skirmish.c', '../../examples/skirmish/combat.c', '../../examples/skirmish/grid.c',
    '../../examples/skirmish/medkits.c', '../../examples/skirmish/movement.c', '../../examples/skirmish/orders.c',
  ),
}

# The plugin finds Covey, and the rest of the game, in the program that loads it.
skirmish_includes = include_directories('../../examples/skirmish')
aim_plugin = shared_module('aim-plugin', 'aim_plugin.c', include_directories: [public_includes, skirmish_includes])
test_link_args += {'reload_skirmish': ['-rdynamic']}
test_dependencies += {
  'reload_skirmish': declare_dependency(
    compile_args: ['-DAIM_PLUGIN="@0@"'.format(aim_plugin.full_path()), '-fvisibility=default'],
    include_directories: skirmish_includes,
    sources: custom_target(output: 'aim_plugin_built.h', input: aim_plugin, command: ['true'], capture: true),
    link_whole: covey_archive,
    dependencies: dependency('dl'),
  ),
}
