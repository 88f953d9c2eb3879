# Every program is defined here: subdir('battle') would make a build directory where the program belongs.
example_includes = include_directories('.')

flags_dep = declare_dependency(
  link_with: static_library('flags', 'common/flags.c', include_directories: example_includes),
  include_directories: example_includes,
)
have_explorer = 'explorer' in addon_deps
example_dep = declare_dependency(
  link_with: static_library('example', 'common/example.c', 'common/exploring.c', 'common/stopwatch.c',
    c_args: have_explorer ? '-DHAVE_EXPLORER' : [],
    dependencies: [flags_dep, covey_dep, addon_deps.get('explorer', [])],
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
  'rollback': battle_dep,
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
  examples += {'cpp': executable('cpp', 'cpp/main.cpp',
    cpp_args: ['-Wold-style-cast', '-Wzero-as-null-pointer-constant'],
    dependencies: example_dep,
  )}
endif

# The benchmarks compile the simulation again, with their own flags.
boids_sources = files('boids/manager.c', 'boids/plans.c', 'boids/search.c', 'boids/simulation.c')
# It links no Covey, since tests bring a copy of their own.
boids_dep = declare_dependency(
  link_with: static_library('boids', boids_sources, 'boids/validate.c',
    c_args: example_args,
    include_directories: public_includes,
  ),
  include_directories: example_includes,
)
# SDL2_test comes with SDL2, and has the font.
sdl_deps = [cc.find_library('SDL2_test', required: false), dependency('sdl2', required: false, include_type: 'system')]
have_sdl = sdl_deps[0].found() and sdl_deps[1].found()
examples += {
  'boids': executable('boids', 'boids/main.c', 'boids/compare.c', 'boids/draw.c',
    have_sdl ? ['boids/window.c', 'common/screen.c'] : [],
    c_args: example_args + (have_sdl ? ['-DHAVE_SDL'] : []),
    dependencies: [boids_dep, picture_dep, have_sdl ? sdl_deps : []],
  ),
}

sharded_dep = declare_dependency(
  link_with: static_library('sharded', 'common/sharded.c',
    c_args: 'mpi' in addon_deps ? ['-DHAVE_MPI'] : [],
    dependencies: [example_dep, addon_deps.get('mpi', [])],
  ),
  dependencies: [example_dep, addon_deps.get('mpi', [])],
)

# The benchmarks and the tests compile these two simulations again, too.
melt_sources = files('melt/neighbours.c', 'melt/shards.c', 'melt/simulation.c')
wolf_sheep_sources = files('wolf_sheep/shards.c', 'wolf_sheep/simulation.c')
wolf_sheep_program = [files('wolf_sheep/main.c', 'wolf_sheep/plot.c'), wolf_sheep_sources]
examples += {
  'melt': executable('melt', 'melt/main.c', melt_sources, c_args: example_args, dependencies: sharded_dep),
  'wolf_sheep': executable('wolf_sheep', wolf_sheep_program,
    c_args: example_args,
    dependencies: [picture_dep, sharded_dep],
  ),
}

# Chipmunk comes with no pkg-config file.
chipmunk_dep = cc.find_library('chipmunk', has_headers: 'chipmunk/chipmunk.h', required: false)
have_chipmunk = chipmunk_dep.found()
json_dep = 'json' in addon_deps ? addon_deps['json'] : disabler()
examples += {
  'skirmish': executable('skirmish',
    'skirmish/canvas.c', 'skirmish/combat.c', 'skirmish/draw.c', 'skirmish/grid.c', 'skirmish/level.c',
    'skirmish/level_check.c', 'skirmish/main.c', 'skirmish/medkits.c', 'skirmish/movement.c', 'skirmish/orders.c',
    'skirmish/players.c', 'skirmish/spectator.c',
    have_chipmunk ? ['skirmish/client.c', 'skirmish/mirror.c'] : [],
    have_sdl ? ['skirmish/window.c', 'common/screen.c'] : [],
    c_args: [example_args, have_chipmunk ? '-DHAVE_CHIPMUNK' : [], have_sdl ? '-DHAVE_SDL' : [],
      '-DDEFAULT_LEVEL="@0@"'.format(meson.current_source_dir() / 'skirmish/level.json'),
    ],
    dependencies: [picture_dep, json_dep, chipmunk_dep, have_sdl ? sdl_deps : []],
  ),
}
