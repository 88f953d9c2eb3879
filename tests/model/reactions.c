/* Reads reactions in a real world, from systems and from the host, and checks them against the reference.
 *
 * The reference does not know the order of the lists, so it compares them as sets. Their order goes into the
 * digests and into the values that systems write, where it must be the same in every world and replay. */
#include "model/program.h"

#include <string.h>

static bool has_last_values(kind what)
{
    return has_data(what) && !is_buffer(what) && !has_hooks(what);
}

static uint32_t blend_entity(uint32_t total, cvy_entity entity)
{
    return blend(total, cvy_entity_index(entity) + 1);
}

/* `batch` is null for the host. */
static void log_lists(reaction_log *log, const cvy_reactions *lists, const cvy_type *type, cvy_world *world,
                      cvy_batch *batch)
{
    log->was_read = true;
    log->has_last_values = lists->last_values;
    log->removed_count = lists->removed_count;
    log->added_count = lists->added_count;
    for (size_t i = 0; i < lists->removed_count; i++) {
        log->removed[i] = (loss){lists->removed[i], 0};
        if (lists->last_values) {
            memcpy(&log->removed[i].last_value, (const char *)lists->last_values + i * type->size,
                   sizeof(uint32_t));
        }
    }
    for (size_t i = 0; i < lists->added_count; i++) {
        const cvy_entity entity = lists->added[i];
        const Label *label = batch ? cvy_lookup(batch, entity, Label) : cvy_get(world, entity, Label);
        log->added[i].id = entity;
        log->added[i].has_label = label;
        log->added[i].label = label ? label->label : 0;
    }
}

uint32_t side_hear_reactions(cvy_batch *batch, role *part)
{
    const script *how = part->script;
    if (!reads_reactions(how, batch->tick)) {
        return 0;
    }
    const cvy_type *type = &part->side->types[how->watches];
    const cvy_reactions lists = *cvy_read_reactions_type(batch, type);
    if (!batch->first) {
        log_lists(&part->reactions[batch->tick % MOST_STEPS], &lists, type, NULL, batch);
    }
    uint32_t heard = 0;
    for (size_t i = 0; i < lists.removed_count; i++) {
        heard = blend_entity(heard, lists.removed[i]);
    }
    for (size_t i = 0; i < lists.added_count; i++) {
        heard = blend_entity(heard, lists.added[i]);
    }
    return heard;
}

void fold_reactions(uint64_t *digest, const reaction_log *log)
{
    for (size_t i = 0; log->was_read && i < log->removed_count; i++) {
        fold(digest, log->removed[i].id);
        fold(digest, log->removed[i].last_value);
    }
    for (size_t i = 0; log->was_read && i < log->added_count; i++) {
        fold(digest, ~log->added[i].id);
    }
}

/* A reader that never asks for added entities can lose a thing that was never paired. That is only counted.
 */
static void check_removed(program *self, const reader *expected, const reaction_log *log)
{
    const loss *const end = log->removed + log->removed_count;
    expect(self, log->removed_count == expected->loss_count,
           "a reader got too many removed entities, or too few");
    expect(self, !log->removed_count || log->has_last_values == has_last_values(expected->watches),
           "a reader got last values of the wrong kind, or none");
    for (const loss *lost = expected->losses; lost < expected->losses + expected->loss_count; lost++) {
        const loss *found = log->removed;
        while (found < end && found->id != lost->id) {
            found++;
        }
        expect(self, !lost->id || found < end, "a reader missed a removed entity");
        expect(self, found == end || !log->has_last_values || found->last_value == lost->last_value,
               "last values differ");
    }
}

/* A thing that lingers has no label, but has been paired. */
static int find_lingering(const reference *model, cvy_entity entity)
{
    int at = model->count - 1;
    while (at && !(model->things[at].alive && model->things[at].id == entity)) {
        at--;
    }
    return at;
}

/* This pairs the things that it meets, so that the reader's losses have their handles. */
static void check_added(program *self, int reader_number, const reaction_log *log)
{
    static bool listed[MOST_ENTITIES];
    reference *model = &self->now.model;
    index_labels(self);
    memset(listed, 0, (size_t)model->count);
    for (size_t i = 0; i < log->added_count && !self->fault; i++) {
        const cvy_entity entity = log->added[i].id;
        const int subject =
            log->added[i].has_label ? find_label(self, log->added[i].label) : find_lingering(model, entity);
        thing *it = &model->things[subject];
        expect(self,
               reference_is_news(model, reader_number, it) && !listed[subject] &&
                   (!it->id || it->id == entity),
               "a reader got a wrong added entity");
        it->id = subject ? entity : 0;
        listed[subject] = true;
    }
    for (int at = 1; at < model->count; at++) {
        expect(self, listed[at] || !reference_is_news(model, reader_number, &model->things[at]),
               "a reader missed an added entity");
    }
}

uint32_t check_system_reactions(program *self, int system, uint64_t tick, bool had_a_batch)
{
    const script *how = &self->scripts[system];
    const reaction_log *log = &self->sides[0].roles[system].reactions[tick % MOST_STEPS];
    expect(self, log->was_read == (had_a_batch && reads_reactions(how, tick)), "a reader ran out of turn");
    if (!log->was_read) {
        return 0;
    }
    check_removed(self, &self->now.model.readers[system], log);
    check_added(self, system, log);
    reference_catch_up(&self->now.model, system);
    uint32_t heard = 0;
    for (size_t i = 0; i < log->removed_count; i++) {
        heard = blend_entity(heard, log->removed[i].id);
    }
    for (size_t i = 0; i < log->added_count; i++) {
        heard = blend_entity(heard, log->added[i].id);
    }
    return heard;
}

static void read_as_host(program *self, int reader_number)
{
    static reaction_log log;
    const reader *expected = &self->now.model.readers[reader_number];
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        const cvy_type *type = &other->types[expected->watches];
        const cvy_reactions *lists = other->is_server ? NULL : cvy_world_reactions_type(other->world, type);
        expect(self, lists || other->is_server, "the host got no reactions");
        if (lists) {
            log_lists(&log, lists, type, other->world, NULL);
            fold_reactions(&other->seen_locally, &log);
            check_removed(self, expected, &log);
            check_added(self, reader_number, &log);
        }
    }
    reference_catch_up(&self->now.model, reader_number);
}

void host_read_reactions(program *self)
{
    for (int reader_number = MOST_SYSTEMS; reader_number < READERS; reader_number++) {
        if (choose(&self->random, 3)) {
            read_as_host(self, reader_number);
        }
    }
}
