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
  'living/forest.c',
  'living/history.c',
  'living/many_types.c',
  'living/many_types_elsewhere.c',
  'living/random_reads.c',
  'living/rehash.c',
  'living/rollback.c',
  'living/switches.c',
  'living/transforms.c',
  'main.c',
  'measure.c',
  'memory.c',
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

peers = {'openmp': ['openmp.c'], 'flecs': ['flecs.c', 'flecs_aged.c', 'flecs_forest.c']}
if have_cpp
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
  endif
endforeach

bench_sources += [files('boids.c'), boids_sources]

executable('bench', bench_sources,
  include_directories: include_directories('..'),
  dependencies: bench_deps,
  c_args: bench_args,
  cpp_args: bench_args,
)
