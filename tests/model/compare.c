/* Compares the first world with the reference, and the other worlds with the first. */
#include "model/program.h"

#include <string.h>

void expect(program *self, bool holds, const char *fault)
{
    self->fault = self->fault || holds ? self->fault : fault;
}

static int *label_slot(program *self, uint64_t label)
{
    size_t size = 2 * (size_t)self->now.model.count;
    size_t at = (size_t)(label % size);
    while (self->by_label[at] && self->now.model.things[self->by_label[at]].label != label) {
        at = (at + 1) % size;
    }
    return &self->by_label[at];
}

void index_labels(program *self)
{
    const reference *model = &self->now.model;
    memset(self->by_label, 0, 2 * (size_t)model->count * sizeof *self->by_label);
    for (int at = 1; at < model->count; at++) {
        *label_slot(self, model->things[at].label) = at;
    }
}

int find_label(program *self, uint64_t label)
{
    return *label_slot(self, label);
}

static void pair_up(cvy_batch *batch)
{
    program *self = batch->context;
    const Label *labels = cvy_read(batch, Label);
    for (size_t i = 0; i < batch->count; i++) {
        thing *it = &self->now.model.things[find_label(self, labels[i].label)];
        expect(self, it->alive && (!it->id || it->id == batch->entities[i]), "an entity should not exist");
        it->id = it->alive ? batch->entities[i] : 0;
    }
}

static void fold_handles(cvy_batch *batch)
{
    side *self = batch->context;
    fold(&self->seen.batches, batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        fold(&self->seen.batches, batch->entities[i]);
    }
}

/* A thing that died unpaired has no handle to compare with. */
static bool names_thing(const program *self, cvy_entity entity, int subject)
{
    const thing *it = &self->now.model.things[subject];
    return it->id || !subject ? entity == it->id : entity && !cvy_alive(self->sides[0].world, entity);
}

static void compare_records(program *self, const thing *it, kind what, const void *value)
{
    const record *expected = it->records[what - RELATED];
    for (uint32_t i = 0; i < record_count(it, what) && !self->fault; i++) {
        const Pair *pair = holds_pairs(what) ? &cvy_items((const Pairs *)value)[i] : NULL;
        const Record found =
            pair ? (Record){.team = (int32_t)pair->team, .owner = pair->owner} : *(const Record *)value;
        expect(self, found.team == expected[i].team, "teams differ");
        expect(self,
               names_thing(self, found.owner, expected[i].targets[0]) &&
                   names_thing(self, found.peers[0], expected[i].targets[1]) &&
                   names_thing(self, found.peers[1], expected[i].targets[2]),
               "the targets of a relation differ");
    }
}

static void compare_bid(program *self, bid expected, const Bid *found)
{
    expect(self, found->role == expected.role && found->priority == expected.priority, "bids differ");
    expect(self, found->rank == expected.rank && found->rivals == expected.rivals, "ranks differ");
    expect(self, names_thing(self, found->partner, expected.partner), "partners differ");
}

static void compare_component(program *self, const side *other, const thing *it, kind what)
{
    const uint32_t *value = cvy_get_type(other->world, it->id, &other->types[what]);
    expect(self, cvy_has_type(other->world, it->id, &other->types[what]) == it->has[what],
           "components differ");
    expect(self, (value ? *value : 0) == it->value[what], "values differ");
    if (value && has_records(what)) {
        compare_records(self, it, what, value);
    } else if (value && what == BID) {
        compare_bid(self, it->bid, (const void *)value);
    }
}

static void compare_values(program *self, const thing *it)
{
    const side *first = &self->sides[0];
    for (kind what = PLAIN; what < self->level->kinds; what++) {
        compare_component(self, first, it, what);
    }
    /* No hash covers local components, so each world that has them is compared. */
    for (const side *other = first; self->level->beyond_tables && other < first + WORLDS; other++) {
        for (kind what = LOCAL; !other->is_server && what < KINDS; what++) {
            compare_component(self, other, it, what);
        }
    }
    const Items *items = cvy_get(first->world, it->id, Items);
    for (uint32_t i = 0; items && i < items->count && i < MOST_ITEMS; i++) {
        expect(self, cvy_items(items)[i] == it->items[i], "items differ");
    }
    expect(self,
           cvy_enabled_type(first->world, it->id, &first->types[SWITCHED]) == (it->has[SWITCHED] && !it->off),
           "switches differ");
    expect(self, cvy_has(first->world, it->id, cvy_destroyed) == it->lingers, "cleanup differs");
}

static void compare_relations(program *self, int subject)
{
    const reference *model = &self->now.model;
    const thing *it = &model->things[subject];
    const thing *target = &model->things[it->target];
    cvy_world *world = self->sides[0].world;
    const Label *label = cvy_get(world, it->id, Label);
    expect(self, !label || (target->id ? label->target == target->id : !cvy_alive(world, label->target)),
           "targets differ");
    const cvy_lineage *lineage = cvy_get(world, it->id, cvy_lineage);
    expect(self, (lineage != NULL) == it->is_linked, "who has a lineage differs");
    expect(self,
           !lineage || ((lineage->base == model->things[it->base].id ||
                         (!lineage->base && !reference_base(model, subject))) &&
                        names_thing(self, lineage->root, it->root)),
           "lineages differ");
    cvy_links links = cvy_get_links(world, it->id);
    expect(self, links.parent == model->things[it->parent].id, "parents differ");
    expect(self,
           !it->parent || links.next_sibling == model->things[reference_child(model, it->parent, subject)].id,
           "the order of children differs");
}

static void compare_entities(program *self)
{
    const reference *model = &self->now.model;
    cvy_world *world = self->sides[0].world;
    index_labels(self);
    /* Iterating advances a world's version, which its saves hold, so every world iterates alike. */
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        cvy_query_each(other->world, other->labelled, pair_up, self);
        cvy_query_each(other->world, other->labelled, fold_handles, other);
    }
    size_t alive = 1; /* the prefab */
    for (int at = 1; at < model->count; at++) {
        alive += model->things[at].alive;
        expect(self, cvy_alive(world, model->things[at].id) == model->things[at].alive,
               "who is alive differs");
        if (model->things[at].alive) {
            compare_values(self, &model->things[at]);
            compare_relations(self, at);
        }
    }
    expect(self, cvy_world_count(world) == alive, "the counts differ");
}

static void compare_resources(program *self, side *other)
{
    for (kind what = PLAIN; what <= OWNING; what++) {
        const uint32_t *value =
            is_resource(what) ? cvy_get_resource_type(other->world, &other->types[what]) : NULL;
        const resource *expected = &self->now.model.resources[what];
        expect(self, value ? expected->exists && *value == expected->value : !expected->exists,
               "resources differ");
    }
}

static void compare_list(program *self, side *other, int which)
{
    const list *expected = &self->now.lists[which];
    const cvy_list *found = cvy_world_collected_type(other->world, &other->list_types[which]);
    expect(self, found->count == expected->count, "a list's length differs");
    size_t keys = 0;
    for (size_t i = 0; i < found->count && !self->fault; i++) {
        const list_item *item = &expected->items[i];
        expect(self, ((const uint32_t *)found->items)[i] == item->value, "a list's items differ");
        fold(&other->seen.results, ((const uint32_t *)found->items)[i]);
        if (expected->by_key && (!i || item->key != item[-1].key)) {
            expect(self,
                   keys < found->key_count && found->keys[keys] == item->key && found->starts[keys] == i &&
                       cvy_list_find(found, item->key, item->key).begin == i,
                   "a list's keys differ");
            keys++;
        }
    }
    expect(self, found->key_count == keys, "a list has too many keys");
    fold(&other->seen.results, found->count);
    fold(&other->seen.results, found->key_count);
}

static void compare_events(program *self, side *other)
{
    const history *now = &self->now;
    size_t count = 0;
    const Event *events = cvy_world_receive(other->world, Event, &count);
    expect(self, count == now->event_count - now->host_cursor, "the host got too many events, or too few");
    for (size_t i = 0; i < count; i++) {
        expect(self, events[i].value == now->events[(now->host_cursor + i) % MOST_EVENTS], "events differ");
        fold(&other->seen.results, events[i].value);
    }
}

static void compare_time(program *self, const side *other)
{
    expect(self, cvy_world_frame(other->world) == (uint64_t)self->now.frame, "the frame numbers differ");
    for (int group = 0; group < GROUPS; group++) {
        uint32_t step = self->groups[group].step;
        expect(self,
               !step || cvy_group_fraction(other->world, other->groups[group]) * (float)step ==
                            (float)self->now.leftovers[group],
               "a group's leftover time differs");
    }
}

void compare_with_reference(program *self)
{
    compare_entities(self);
    const digests *first = &self->sides[0].seen;
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        compare_resources(self, other);
        compare_time(self, other);
        for (int which = 0; which < LISTS; which++) {
            compare_list(self, other, which);
        }
        if (self->host_receives) {
            compare_events(self, other);
        }
        fold(&other->seen.results, cvy_world_hash(other->world));
        expect(self, cvy_world_skipped(other->world) == self->now.skipped, "the skipped commands differ");
        fold(&other->seen.results, cvy_world_skipped(other->world));
        expect(self, cvy_world_validate(other->world) == CVY_OK && !other->error,
               "a world is invalid, or reported an error");
        expect(self, other->seen.results == first->results, "the worlds' hashes or results differ");
        expect(self, other->seen.batches == first->batches, "the worlds' batches differ");
        expect(self, other->seen.hooks == first->hooks, "the worlds ran hooks in different orders");
        /* A save holds change versions and query handles, which local code uses up too. */
        expect(self, other->is_server || other->seen.saves == first->saves, "the worlds' saves differ");
        expect(self, other->is_server || other->seen_locally == self->sides[0].seen_locally,
               "what the worlds saw locally differs");
    }
    self->now.host_cursor = self->now.event_count;
}
