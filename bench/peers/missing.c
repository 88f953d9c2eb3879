/* What rows show in place of a peer that is not installed. */
#include "peers.h"

const bench_side missing_openmp = {.name = "OpenMP"};
const bench_side missing_tbb = {.name = "oneTBB"};
const bench_side missing_entt = {.name = "EnTT"};
const bench_side missing_entt_registry = {.name = "EnTT registry"};
const bench_side missing_flecs = {.name = "flecs"};
const bench_side missing_lammps = {.name = "LAMMPS"};
