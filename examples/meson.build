# Every program is defined here: subdir('battle') would make a build directory where the program belongs.
example_includes = include_directories('.')

flags_dep = declare_dependency(
  link_with: static_library('flags', 'common/flags.c', include_directories: example_includes),
  include_directories: example_includes,
)
example_dep = declare_dependency(
  link_with: static_library('example', 'common/example.c', 'common/stopwatch.c',
    dependencies: [flags_dep, covey_dep],
  ),
  dependencies: [flags_dep, covey_dep, math_dep],
)

png_dep = dependency('libpng', required: get_option('examples'), include_type: 'system', disabler: true)
picture_dep = declare_dependency(
  link_with: static_library('picture', 'common/picture.c', dependencies: [example_dep, png_dep]),
  dependencies: [example_dep, png_dep],
)

# With no errno to set and no trap to keep, square roots and selects vectorise. Neither changes a result.
example_args = cc.get_supported_arguments('-fno-math-errno', '-fno-trapping-math')

# The programs by name, for the tests. One that lacks a package is a disabler.
examples = {}

battle_dep = declare_dependency(
  link_with: static_library('battle', 'battle/simulation.c', 'battle/example.c',
    c_args: example_args,
    dependencies: example_dep,
  ),
  dependencies: example_dep,
)

foreach name, needs : {
  'balls': picture_dep,
  'battle': battle_dep,
  'lifecycle': example_dep,
  'transforms': example_dep,
}
  examples += {name: executable(name, name / 'main.c', c_args: example_args, dependencies: needs)}
endforeach

# OpenMP's runtime is not instrumented, so ThreadSanitizer misses its synchronisation and reports false races.
if get_option('b_sanitize') != 'thread'
  openmp_dep = dependency('openmp', language: 'c', required: false, disabler: true)
  examples += {'host_pool': executable('host_pool', 'host_pool/main.c', dependencies: [battle_dep, openmp_dep])}
endif

if have_cpp
  examples += {'cpp': executable('cpp', 'cpp/main.cpp', dependencies: example_dep)}
endif
