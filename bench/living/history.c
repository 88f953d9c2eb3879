/* Implements history.h. */
#include "history.h"

#include <string.h>

enum {
    RESPAWNS = 10
};

static size_t ring_size(const history *self)
{
    return (size_t)self->world->load.variant;
}

void history_frame(aged *world)
{
    aged_scribble(world, world->load.entities / 100);
    aged_respawn(world, RESPAWNS);
}

void history_keep(history *self)
{
    self->latest = (self->latest + 1) % ring_size(self);
    self->keep(self->world, self->latest);
}

void history_start(history *self)
{
    for (size_t i = 0; i < ring_size(self); i++) {
        history_frame(self->world);
        history_keep(self);
    }
}

static void *duplicate(const void *array, size_t count, size_t size)
{
    return memcpy(bench_array(count, size), array, count * size);
}

/* No copy holds the slots, which belong to the host, so these frames work on a duplicate of them. */
static void run_doomed_frames(history *self, size_t frames)
{
    aged *world = self->world;
    uint64_t *handles = world->handles;
    uint8_t *archetypes = world->slot_archetypes;
    world->handles = duplicate(handles, world->load.entities, sizeof *handles);
    world->slot_archetypes = duplicate(archetypes, world->load.entities, sizeof *archetypes);
    for (size_t frame = 1; frame <= frames; frame++) {
        history_frame(world);
        if (frame < ring_size(self))
            self->keep(world, (self->latest + frame) % ring_size(self));
    }
    bench_release(world->handles);
    bench_release(world->slot_archetypes);
    world->handles = handles;
    world->slot_archetypes = archetypes;
}

void history_run_ahead(history *self)
{
    history_frame(self->world);
    history_keep(self);
    run_doomed_frames(self, ring_size(self) > 1 ? ring_size(self) - 1 : 1);
}

void history_go_back(history *self)
{
    self->bring_back(self->world, self->latest);
}

uint64_t history_sum_latest(history *self)
{
    run_doomed_frames(self, 1);
    history_go_back(self);
    return aged_checksum(self->world, AGED_COMPONENTS);
}
