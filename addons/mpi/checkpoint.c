/* Writes and reads checkpoints. A folder holds a save of each shard, "shard-N.a.covey" or "shard-N.b.covey",
 * and the text file "checkpoint", which says which of the two sets is whole. A new checkpoint goes into the
 * other set, and counts from the moment when that file is replaced. */
#include "job.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MANIFEST_FORMAT "covey checkpoint 1\nshards %" PRIu64 "\nexchanges %" PRIu64 "\nset %c\n"

enum {
    PATH_SIZE = 4096,
    LONGEST_FOLDER = PATH_SIZE - 64
};

typedef struct manifest {
    uint64_t shards; /* zero if the folder has no checkpoint */
    uint64_t exchanges;
    uint64_t set; /* the letter */
} manifest;

static void name_shard(char *path, const char *folder, uint32_t shard, uint64_t set)
{
    (void)snprintf(path, PATH_SIZE, "%s/shard-%u.%c.covey", folder, shard, (char)set);
}

static uint64_t number_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

static manifest read_manifest(const cvy_mpi_job *job, const char *folder)
{
    char path[PATH_SIZE], text[128] = "", expected[sizeof text];
    (void)snprintf(path, sizeof path, "%s/checkpoint", folder);
    FILE *file = fopen(path, "rb");
    if (!file && errno == ENOENT) {
        return (manifest){0};
    }
    if (!file || (fread(text, 1, sizeof text - 1, file) < sizeof text - 1 && ferror(file))) {
        cvy_mpi_abort(job, "cannot read \"%s\": %s", path, strerror(errno));
    }
    (void)fclose(file);
    const manifest found = {number_after(text, "\nshards "), number_after(text, "\nexchanges "),
                            strstr(text, "\nset b") ? 'b' : 'a'};
    (void)snprintf(expected, sizeof expected, MANIFEST_FORMAT, found.shards, found.exchanges,
                   (char)found.set);
    if (!found.shards || found.shards > CVY_MAX_SHARDS || strcmp(text, expected) != 0) {
        cvy_mpi_abort(job, "\"%s\" is damaged, or was not written by this version of Covey", path);
    }
    return found;
}

/* Some file systems cannot flush a folder, and need not. */
static bool flush_folder(const char *folder)
{
    const int file = open(folder, O_RDONLY | O_CLOEXEC);
    const bool flushed = file >= 0 && (fsync(file) == 0 || errno == EINVAL);
    if (file >= 0) {
        (void)close(file);
    }
    return flushed;
}

static void write_manifest(const cvy_mpi_job *job, const char *folder, manifest written)
{
    char path[PATH_SIZE], draft[PATH_SIZE];
    (void)snprintf(path, sizeof path, "%s/checkpoint", folder);
    (void)snprintf(draft, sizeof draft, "%s/checkpoint.new", folder);
    FILE *file = fopen(draft, "wb");
    if (!file || fprintf(file, MANIFEST_FORMAT, written.shards, written.exchanges, (char)written.set) < 0 ||
        fflush(file) != 0 || fsync(fileno(file)) != 0 || fclose(file) != 0 || rename(draft, path) != 0 ||
        !flush_folder(folder)) {
        cvy_mpi_abort(job, "cannot write \"%s\": %s", path, strerror(errno));
    }
}

/* Opens either call, and gives every rank what rank 0 finds in the folder. */
static manifest open_folder(cvy_mpi_job *job, cvy_mpi_call call, const char *folder)
{
    if (!folder || !*folder || strlen(folder) > LONGEST_FOLDER) {
        cvy_mpi_abort(job, "the name of a checkpoint's folder must have 1 to %d bytes", LONGEST_FOLDER);
    }
    cvy_mpi_agree(job, call, cvy_type_key(folder), "the name of the folder");
    manifest found = {0};
    if (job->public.rank == 0) {
        if (call == CVY_MPI_SAVE && mkdir(folder, 0777) != 0 && errno != EEXIST) {
            cvy_mpi_abort(job, "cannot make the folder \"%s\": %s", folder, strerror(errno));
        }
        found = read_manifest(job, folder);
    }
    cvy_mpi_broadcast(job, &found, sizeof found);
    return found;
}

typedef struct checkpoint {
    const cvy_mpi_job *job;
    const char *folder;
    manifest manifest;
} checkpoint;

static void save_shard(cvy_world *world, uint32_t shard, void *part, void *context)
{
    const checkpoint *writing = context;
    char path[PATH_SIZE];
    (void)part;
    name_shard(path, writing->folder, shard, writing->manifest.set);
    cvy_world_save(world, path);
}

void cvy_mpi_save(cvy_mpi *mpi, const char *folder)
{
    cvy_mpi_job *job = (cvy_mpi_job *)mpi;
    const manifest old = open_folder(job, CVY_MPI_SAVE, folder);
    const cvy_shard *own = cvy_get_resource(mpi->shards->shard[job->first[mpi->rank]].world, cvy_shard);
    checkpoint writing = {job, folder, {mpi->shards->count, own ? own->exchanges : 0, 'a'}};
    writing.manifest.set = old.set == 'a' ? 'b' : 'a';
    cvy_shards_each(mpi->shards, &(cvy_shards_each_desc){.each = save_shard, .context = &writing});
    cvy_mpi_agree(job, CVY_MPI_SAVE, writing.manifest.exchanges, "how many exchanges they have made");
    if (mpi->rank == 0) {
        write_manifest(job, folder, writing.manifest);
    }
    cvy_mpi_agree(job, CVY_MPI_SAVE, 0, "");

    /* A file that stays is harmless: the next checkpoint replaces it. */
    for (uint64_t shard = (uint64_t)mpi->rank; shard < old.shards; shard += (uint64_t)mpi->ranks) {
        char path[PATH_SIZE];
        name_shard(path, folder, (uint32_t)shard, old.set);
        (void)unlink(path);
    }
}

static void load_shard(cvy_world *world, uint32_t shard, void *part, void *context)
{
    const checkpoint *reading = context;
    char path[PATH_SIZE];
    (void)part;
    name_shard(path, reading->folder, shard, reading->manifest.set);
    if (cvy_world_load(world, path, &reading->job->types) != CVY_OK) {
        return;
    }
    const cvy_shard *loaded = cvy_get_resource(world, cvy_shard);
    if (!loaded || loaded->index != shard || loaded->count != reading->manifest.shards ||
        loaded->exchanges != reading->manifest.exchanges) {
        char message[PATH_SIZE + 64];
        (void)snprintf(message, sizeof message, "\"%s\" belongs to another shard or checkpoint", path);
        cvy_world_fail(world, message);
    }
}

void cvy_mpi_load(cvy_mpi *mpi, const char *folder)
{
    cvy_mpi_job *job = (cvy_mpi_job *)mpi;
    checkpoint reading = {job, folder, open_folder(job, CVY_MPI_LOAD, folder)};
    if (!reading.manifest.shards) {
        cvy_mpi_abort(job, "there is no checkpoint in \"%s\"", folder);
    }
    if (reading.manifest.shards != mpi->shards->count) {
        cvy_mpi_abort(job, "the checkpoint in \"%s\" has %" PRIu64 " shards, and this run has %u", folder,
                      reading.manifest.shards, mpi->shards->count);
    }
    cvy_shards_each(mpi->shards, &(cvy_shards_each_desc){.each = load_shard, .context = &reading});
    cvy_mpi_agree(job, CVY_MPI_LOAD, 0, "");
}
