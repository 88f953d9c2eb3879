# The harness reads /proc, and some cases are the examples' simulations.
if host_machine.system() != 'linux' or not get_option('examples').allowed()
  subdir_done()
endif

bench_sources = files(
  'battle.c',
  'changes.c',
  'chart.c',
  'deferred.c',
  'frames.c',
  'growth.c',
  'harness.c',
  'jobs.c',
  'living/aged.c',
  'living/aged_frames.c',
  'living/aged_world.c',
  'living/commands.c',
  'living/compile.c',
  'living/flips.c',
  'living/forest.c',
  'living/history.c',
  'living/many_types.c',
  'living/many_types_elsewhere.c',
  'living/random_reads.c',
  'living/reactions.c',
  'living/rehash.c',
  'living/rollback.c',
  'living/switches.c',
  'living/targeting.c',
  'living/transforms.c',
  'main.c',
  'measure.c',
  'memory.c',
  'migrating.c',
  'peers/arrays.c',
  'peers/memcpy.c',
  'peers/memcpy_aged.c',
  'peers/missing.c',
  'process.c',
  'profiled.c',
  'report.c',
  'scene.c',
  'snapshot.c',
  'workload.c',
)
bench_args = cc.get_supported_arguments('-march=native') + example_args
# The `compile` case runs the compiler itself. A cache in front of it, such as ccache, passes piped input on.
bench_args += [
  '-DBENCH_COMPILER="@0@"'.format(' '.join(cc.cmd_array())),
  '-DBENCH_INCLUDE="@0@"'.format(meson.project_source_root() / 'include'),
]
bench_deps = [covey_dep, math_dep, flags_dep, battle_dep]

peers = {'openmp': ['openmp.c'], 'flecs': ['flecs.c', 'flecs_aged.c', 'flecs_forest.c', 'flecs_targeting.c']}
if have_cpp
  bench_sources += files('compile_cpp.c', 'cpp.cpp', 'sorting.cpp')
  bench_args += [
    '-DBENCH_CPP',
    '-DBENCH_CPP_COMPILER="@0@"'.format(' '.join(meson.get_compiler('cpp').cmd_array())),
    '-DBENCH_PROGRAMS="@0@"'.format(meson.current_source_dir() / 'programs'),
  ]
  peers += {'tbb': ['tbb.cpp'], 'entt': ['entt.cpp', 'entt_aged.cpp']}
endif
foreach name, sources : peers
  peer = dependency(name, required: false, include_type: 'system', method: name == 'openmp' ? 'auto' : 'pkg-config')
  if peer.found()
    foreach source : sources
      bench_sources += files('peers' / source)
    endforeach
    bench_args += '-DBENCH_' + name.to_upper()
    bench_deps += peer
    if name == 'entt'
      bench_args += '-DBENCH_ENTT_INCLUDE="@0@"'.format(peer.get_variable('includedir'))
    endif
  endif
endforeach

if 'explorer' in addon_deps
  bench_sources += files('explorer.c')
  bench_args += '-DBENCH_EXPLORER'
  bench_deps += addon_deps['explorer']
endif

if 'json' in addon_deps
  bench_sources += files('json.c')
  bench_args += '-DBENCH_JSON'
  bench_deps += addon_deps['json']
endif

# LAMMPS is a program, which Open MPI starts. So is wolf_sheep in shards, built with the flags of the other side.
lammps = find_program('lmp', required: false)
mpirun = find_program('mpirun.openmpi', 'mpirun', required: false)
bench_programs = []
if mpirun.found()
  bench_args += '-DBENCH_MPIRUN="@0@"'.format(mpirun.full_path())
  if lammps.found()
    bench_sources += files('peers/lammps.c')
    bench_args += '-DBENCH_LAMMPS="@0@"'.format(lammps.full_path())
  endif
  if 'mpi' in addon_deps and png_dep.found()
    bench_programs += executable('wolf_sheep', wolf_sheep_program, c_args: bench_args, dependencies: [picture_dep, sharded_dep])
    bench_args += '-DBENCH_WOLF_SHEEP="@0@"'.format(bench_programs[0].full_path())
  endif
endif

bench_sources += [files('boids.c'), boids_sources]
bench_sources += [files('melt.c'), melt_sources]
bench_sources += [files('wolf_sheep.c', '../tests/examples/sequential.c'), wolf_sheep_sources]

executable('bench', bench_sources,
  include_directories: include_directories('..'),
  dependencies: bench_deps,
  c_args: bench_args,
  cpp_args: bench_args,
  link_depends: bench_programs,
)
