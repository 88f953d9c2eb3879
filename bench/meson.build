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
  'main.c',
  'measure.c',
  'memory.c',
  'peers/arrays.c',
  'peers/memcpy.c',
  'peers/missing.c',
  'process.c',
  'profiled.c',
  'report.c',
  'scene.c',
  'snapshot.c',
  'workload.c',
)
bench_args = cc.get_supported_arguments('-march=native') + example_args
bench_deps = [covey_dep, math_dep, flags_dep, battle_dep]

peers = {'openmp': 'openmp.c', 'flecs': 'flecs.c'}
if have_cpp
  peers += {'tbb': 'tbb.cpp', 'entt': 'entt.cpp'}
endif
foreach name, source : peers
  peer = dependency(name, required: false, include_type: 'system', method: name == 'openmp' ? 'auto' : 'pkg-config')
  if peer.found()
    bench_sources += files('peers' / source)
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
