/* The sides that Covey is set against. Rows name an optional peer's side through its macro, as in
 * FLECS(fragmented), which gives a side with only a name where the build did not find the peer. */
#ifndef BENCH_PEERS_H
#define BENCH_PEERS_H

#include "harness.h"

#ifdef __cplusplus
extern "C" {
#endif

extern const bench_side arrays_iterate, arrays_frame, arrays_independent, arrays_chain, arrays_spawn;
extern const bench_side arrays_frame_fused, arrays_frame_chunked;
extern const bench_side memcpy_take, memcpy_restore, memcpy_aged_keep, memcpy_aged_go_back;
extern const bench_side openmp_iterate, openmp_frame, openmp_skewed, openmp_fork, openmp_idle;
extern const bench_side tbb_tasks, tbb_fib, tbb_idle;
extern const bench_side entt_spawn, entt_spawn_bulk, entt_destroy, entt_tag_all, entt_add_remove, entt_add,
    entt_switches, entt_flip;
extern const bench_side entt_get, entt_lookup, entt_get_many, entt_has, entt_set, entt_append, entt_hook;
extern const bench_side entt_registry_get_many, entt_registry_has, entt_registry_set;
/* The flecs library has symbols of its own that begin with its name. */
extern const bench_side peer_flecs_fragmented, peer_flecs_add_remove, peer_flecs_archetypes;
extern const bench_side peer_flecs_defer_add, peer_flecs_defer_spawn, peer_flecs_defer_destroy;
extern const bench_side peer_flecs_aged_frame, peer_flecs_respawn, peer_flecs_query_once,
    peer_flecs_transforms, peer_flecs_relations;
extern const bench_side lammps_melt;

extern const bench_side missing_openmp, missing_tbb, missing_entt, missing_entt_registry, missing_flecs,
    missing_lammps;

#ifdef BENCH_OPENMP
#define OPENMP(name) (&openmp_##name)
#else
#define OPENMP(name) (&missing_openmp)
#endif

#ifdef BENCH_LAMMPS
#define LAMMPS(name) (&lammps_##name)
#else
#define LAMMPS(name) (&missing_lammps)
#endif

#ifdef BENCH_TBB
#define TBB(name) (&tbb_##name)
#else
#define TBB(name) (&missing_tbb)
#endif

#ifdef BENCH_ENTT
#define ENTT(name) (&entt_##name)
#define ENTT_REGISTRY(name) (&entt_registry_##name)
#else
#define ENTT(name) (&missing_entt)
#define ENTT_REGISTRY(name) (&missing_entt_registry)
#endif

#ifdef BENCH_FLECS
#define FLECS(name) (&peer_flecs_##name)
#else
#define FLECS(name) (&missing_flecs)
#endif

#ifdef __cplusplus
}
#endif

#endif
