# Debian points mpi-c at its default MPI, and each MPI has a file of its own. Others are found by their mpicc.
# One call with all three names would make Meson give the first that it found for each of them from then on.
foreach package : ['mpi-c', 'ompi-c', 'mpich']
  mpi_dep = dependency(package, required: false, include_type: 'system')
  if mpi_dep.found()
    break
  endif
endforeach
if not mpi_dep.found() or get_option('mpi').disabled()
  mpi_dep = dependency('mpi', language: 'c', required: get_option('mpi'), include_type: 'system')
endif
mpi_sources = files('agree.c', 'balance.c', 'checkpoint.c', 'exchange.c', 'job.c', 'transfer.c')
if mpi_dep.found()
  addon = {
    'description': 'Runs the shards of a Covey model on the ranks of an MPI job',
    'sources': mpi_sources,
    'dependencies': mpi_dep,
  }
endif
