/* Checks that the ranks run one model, and make the same calls: see job.h. */
#include "job.h"

#include <stdlib.h>

static const char *call_name(uint64_t call)
{
    static const char *const names[CVY_MPI_CALL_COUNT] = {
        "cvy_mpi_create", "cvy_shards_exchange", "a total or hash over the shards",
        "cvy_mpi_save",   "cvy_mpi_load",        "cvy_mpi_balance",
        "cvy_mpi_destroy"};
    return call < CVY_MPI_CALL_COUNT ? names[call] : "an unknown call";
}

void cvy_mpi_greet(cvy_mpi_job *job, cvy_mpi_call call)
{
    for (size_t i = 0; i < job->peer_count; i++) {
        const cvy_mpi_peer *peer = &job->peers[i];
        const int words = (int)(1 + peer->pairs);
        peer->said[0] = call;
        MPI_Irecv(peer->heard, words, MPI_UINT64_T, peer->rank, 0, job->communicator, cvy_mpi_request(job));
        MPI_Isend(peer->said, words, MPI_UINT64_T, peer->rank, 0, job->communicator, cvy_mpi_request(job));
        job->public.messages++;
        job->public.bytes += (size_t)words * sizeof *peer->said;
    }
    cvy_mpi_wait(job);
    for (size_t i = 0; i < job->peer_count; i++) {
        if (job->peers[i].heard[0] != call) {
            cvy_mpi_abort(job, "the ranks make different calls: this one is in %s, and rank %d in %s",
                          call_name(call), job->peers[i].rank, call_name(job->peers[i].heard[0]));
        }
    }
}

/* One reduction gives both the highest of each word and, as the highest complement, the lowest. Some versions
 * of MPICH compare unsigned words as signed ones, so these are signed. */
void cvy_mpi_agree(cvy_mpi_job *job, cvy_mpi_call call, uint64_t value, const char *what)
{
    cvy_mpi_greet(job, call);
    int64_t words[] = {call, ~(int64_t)call, (int64_t)value, ~(int64_t)value};
    MPI_Iallreduce(MPI_IN_PLACE, words, 4, MPI_INT64_T, MPI_MAX, job->communicator, cvy_mpi_request(job));
    cvy_mpi_wait(job);
    if (words[0] != ~words[1]) {
        cvy_mpi_abort(job, "the ranks make different calls: one is in %s, and another in %s",
                      call_name((uint64_t)~words[1]), call_name((uint64_t)words[0]));
    }
    if (words[2] != ~words[3]) {
        cvy_mpi_abort(job, "in %s, the ranks differ in %s", call_name(call), what);
    }
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    return (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15) + word;
}

/* Of all that decides what a value's bytes mean. */
static uint64_t hash_layout(const cvy_type *type)
{
    uint64_t hash = mix(mix(mix(mix(type->size, type->item_size), type->kind), type->version), !type->save);
    for (size_t i = 0; type->fields && i < type->fields->count; i++) {
        const cvy_field *field = &type->fields->items[i];
        hash = mix(mix(mix(mix(hash, cvy_type_key(field->name)), field->kind), field->offset), field->count);
    }
    return hash;
}

typedef struct known_type {
    uint64_t key, layout;
} known_type;

static int compare_keys(const void *first, const void *second)
{
    const uint64_t a = ((const known_type *)first)->key, b = ((const known_type *)second)->key;
    return (a > b) - (a < b);
}

/* The result is for `free`. */
static const cvy_type **list_types(const cvy_mpi_job *job, uint32_t shard, size_t *count)
{
    cvy_world *world = job->public.shards->shard[shard].world;
    *count = cvy_world_types(world, NULL, 0);
    const cvy_type **types = cvy_mpi_allocate(job, *count, sizeof(const cvy_type *));
    cvy_mpi_require(job, shard, cvy_world_types(world, types, *count) == *count);
    return types;
}

/* Every shard is compared with the first. A type that the first lacks is checked when a value of it arrives.
 */
static void compare_types(cvy_mpi_job *job)
{
    const int rank = job->public.rank;
    size_t count = 0;
    const cvy_type **types = list_types(job, job->first[rank], &count);
    uint64_t known_count = count;
    cvy_mpi_broadcast(job, &known_count, sizeof known_count);
    known_type *known = cvy_mpi_allocate(job, known_count, sizeof *known);
    for (size_t i = 0; rank == 0 && i < count; i++) {
        known[i] = (known_type){cvy_type_key(types[i]->name), hash_layout(types[i])};
    }
    free((void *)types);
    cvy_mpi_broadcast(job, known, known_count * sizeof *known);
    qsort(known, known_count, sizeof *known, compare_keys);

    for (uint32_t shard = job->first[rank]; shard < job->first[rank + 1]; shard++) {
        types = list_types(job, shard, &count);
        for (size_t i = 0; i < count; i++) {
            const known_type ours = {cvy_type_key(types[i]->name), hash_layout(types[i])};
            const known_type *theirs = bsearch(&ours, known, known_count, sizeof *known, compare_keys);
            if (theirs && theirs->layout != ours.layout) {
                cvy_mpi_abort(job,
                              "type %s has another size, kind, version or fields in shard %u than on rank 0",
                              types[i]->name, shard);
            }
        }
        free((void *)types);
    }
    free(known);
}

static uint64_t hash_names(const cvy_types *types)
{
    uint64_t hash = 0;
    for (size_t i = 0; types && i < types->count; i++) {
        hash = mix(hash, cvy_type_key(types->items[i]->name));
    }
    return hash;
}

void cvy_mpi_compare_models(cvy_mpi_job *job, const cvy_shards_desc *desc)
{
    uint64_t hash = 0;
    for (uint32_t shard = 0; shard < desc->count; shard++) {
        const cvy_shard_info *info = &job->public.shards->shard[shard];
        hash = mix(hash, info->neighbour_count);
        for (size_t i = 0; i < info->neighbour_count; i++) {
            hash = mix(hash, info->neighbours[i]);
        }
    }
    cvy_mpi_agree(job, CVY_MPI_CREATE, hash, "which shards are neighbours");
    cvy_mpi_agree(job, CVY_MPI_CREATE, hash_names(desc->ghosts), "the list of `ghosts`");
    cvy_mpi_agree(job, CVY_MPI_CREATE, hash_names(desc->events), "the list of `events`");
    compare_types(job);
    /* No rank goes on while another may still object. */
    cvy_mpi_agree(job, CVY_MPI_CREATE, 0, "");
}
