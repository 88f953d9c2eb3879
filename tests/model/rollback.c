/* The host's moves that keep a world's state and go back to it: snapshots, saves and loads. */
#include "model/program.h"

#include <stdlib.h>
#include <string.h>

/* All but the model. */
static void copy_history(history *to, const history *from)
{
    memcpy(to, from,
           offsetof(history, events) +
               (from->event_count < MOST_EVENTS ? from->event_count : MOST_EVENTS) * sizeof *to->events);
    for (int which = 0; which < LISTS; which++) {
        memcpy(&to->lists[which], &from->lists[which],
               offsetof(list, items) + from->lists[which].count * sizeof(list_item));
    }
}

static void take_snapshot_number(program *self, int which)
{
    sync_all(self);
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        side_take_snapshot(other, which);
    }
    copy_history(&self->in_snapshots[which], &self->now);
    reference_keep(&self->now.model, &self->in_snapshots[which].model, 1U << which);
}

static void restore_snapshot_number(program *self, int which)
{
    if (!self->sides[0].snapshots[which]) {
        take_snapshot_number(self, which);
        return;
    }
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        side_restore_snapshot(other, which);
    }
    copy_history(&self->now, &self->in_snapshots[which]);
    reference_rewind(&self->now.model, &self->in_snapshots[which].model, 1U << which);
    self->action_count = 0;
}

static int choose_snapshot(program *self)
{
    return self->level->beyond_tables ? (int)choose(&self->random, SNAPSHOTS) : 0;
}

void take_snapshot(program *self)
{
    take_snapshot_number(self, choose_snapshot(self));
}

void restore_snapshot(program *self)
{
    restore_snapshot_number(self, choose_snapshot(self));
}

/* Steps, rolls back and steps again. Systems blend their reactions into values in order, so the hash shows
 * whether that order was the same. */
void replay_frame(program *self)
{
    const int which = choose_snapshot(self);
    const uint32_t time = choose(&self->random, 8);
    take_snapshot_number(self, which);
    step_all(self, time);
    compare_with_reference(self);
    const uint64_t hash = cvy_world_hash(self->sides[0].world);
    restore_snapshot_number(self, which);
    step_all(self, time);
    compare_with_reference(self);
    expect(self, cvy_world_hash(self->sides[0].world) == hash, "a replayed frame differs");
}

void save_worlds(program *self)
{
    sync_all(self);
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        free(other->saved.bytes);
        other->saved = side_save(other);
    }
    copy_history(&self->in_save, &self->now);
    reference_keep(&self->now.model, &self->in_save.model, 0);
}

void load_worlds(program *self)
{
    if (!self->sides[0].saved.bytes) {
        save_worlds(self);
        return;
    }
    sync_all(self);
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        side_load(other, other->saved);
    }
    copy_history(&self->now, &self->in_save);
    reference_rewind(&self->now.model, &self->in_save.model, 0);
}

/* The first world is left alone, to show that a new world which loads a save has the saved one's future. A
 * new world has no local state. So where there is a server, that alone is replaced, from the first world's
 * save. */
void continue_in_new_worlds(program *self)
{
    save current[WORLDS];
    sync_all(self);
    for (int i = 0; i < WORLDS; i++) {
        side *other = &self->sides[i];
        current[i] = side_save(other);
        side_drop_snapshots(other);
        if (self->level->beyond_tables ? other->is_server : i > 0) {
            side_destroy_world(other, other->world);
            side_open(other, self);
            side_load(other, current[other->is_server ? 0 : i]);
        }
    }
    for (int i = 0; i < WORLDS; i++) {
        free(current[i].bytes);
    }
}
