mapping_wraps = ['-Wl,--wrap=mmap,--wrap=mmap64']

test_programs += {
  'base_random': files('random.c'),
  'base_report': files('report.c'),
}

# The others test cgroups and mmap.
if host_machine.system() == 'windows'
  subdir_done()
endif

test_programs += {'base_cpus': files('cpus.c')}
# Apple's linker cannot wrap.
if cc.has_multi_link_arguments(mapping_wraps)
  test_programs += {
    'base_memory': files('memory.c'),
    'base_memory_plain_posix': files('memory.c', '../../src/base/os_memory.c'),
  }
  test_link_args += {'base_memory': mapping_wraps, 'base_memory_plain_posix': mapping_wraps}
  test_dependencies += {'base_memory_plain_posix': declare_dependency(compile_args: '-DCVY_PLAIN_POSIX')}
endif
