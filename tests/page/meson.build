page_worlds = executable('page-worlds', 'worlds.c', dependencies: covey_dep)
page_tests = {'report': [page_worlds, inspect_awkward]}
if 'explorer' in addon_deps and is_variable('examples')
  page_served = executable('page-served', 'served.c', dependencies: [covey_dep, addon_deps['explorer']])
  manual_source = custom_target(input: '../../docs/explorer.md', output: 'manual.c', capture: true,
    command: ['sed', '-n', '/^```c explorer$/,/^```$/{/^```/!p;}', '@INPUT@'],
  )
  page_manual = executable('page-manual', manual_source, dependencies: addon_deps['explorer'])
  page_tests += {'live': [examples['skirmish'], page_served, page_manual]}
endif

# A browser finds the same faults in every build, so the slow builds leave these tests out.
if get_option('b_sanitize') == 'none' and not get_option('b_coverage') and not meson.is_cross_build()
  foreach name, programs : page_tests
    test('page_' + name, find_program('sh'), args: [files('run'), name, programs], timeout: 600)
  endforeach
endif
