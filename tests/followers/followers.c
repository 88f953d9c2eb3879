/* The helpers of followers.h. */
#include "followers/followers.h"

bool same_list(cvy_entities a, cvy_entities b)
{
    return a.count == b.count && (!a.count || memcmp(a.items, b.items, a.count * sizeof *a.items) == 0);
}

static size_t count_in(cvy_entities list, cvy_entity entity)
{
    size_t count = 0;
    for (size_t i = 0; i < list.count; i++) {
        count += list.items[i] == entity;
    }
    return count;
}

bool same_set(cvy_entities a, cvy_entities b)
{
    bool same = a.count == b.count;
    for (size_t i = 0; same && i < b.count; i++) {
        same = count_in(a, b.items[i]) == count_in(b, b.items[i]);
    }
    return same;
}

const cvy_reactions *expect_reactions(const cvy_reactions *found, cvy_entities removed, cvy_entities added,
                                      const char *file, int line)
{
    if (!found || !same_set((cvy_entities){found->removed, found->removed_count}, removed) ||
        !same_set((cvy_entities){found->added, found->added_count}, added)) {
        print_error("expected %zu removed and %zu added, and got other lists, of %zu and %zu\n",
                    removed.count, added.count, found ? found->removed_count : 0,
                    found ? found->added_count : 0);
        _fail(file, line);
    }
    return found;
}

int last_value(const cvy_reactions *reactions, cvy_entity entity)
{
    for (size_t i = 0; reactions->last_values && i < reactions->removed_count; i++) {
        if (reactions->removed[i] == entity) {
            return ((const int *)reactions->last_values)[i];
        }
    }
    return -1;
}

saved_world save_world(cvy_world *world)
{
    const size_t size = (size_t)made(cvy_world_save_memory(world, NULL, 0));
    const saved_world saved = {malloc(size), size};
    assert_int_equal(cvy_world_save_memory(world, saved.bytes, size), size);
    return saved;
}

void load_world(cvy_world *world, saved_world saved)
{
    const cvy_result result = cvy_world_load_memory(world, saved.bytes, saved.size, NULL);
    free(saved.bytes);
    assert_ok(result);
}

cvy_snapshot *snapshot_of(cvy_world *world)
{
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    return snapshot;
}

mirror *mirror_create(const cvy_type *type)
{
    mirror *self = calloc(1, sizeof *self);
    if (!self) {
        abort();
    }
    self->type = type;
    return self;
}

static void remember(mirror *self, uint64_t word)
{
    self->history = ((self->history ^ self->history >> 29) + word + 1) * UINT64_C(0x9e3779b97f4a7c15);
}

void mirror_apply(mirror *self, const cvy_reactions *reactions)
{
    const unsigned char *bytes = reactions->last_values;
    for (size_t i = 0; bytes && i < reactions->removed_count * self->type->size; i++) {
        remember(self, bytes[i]);
    }
    for (size_t i = 0; i < reactions->removed_count; i++) {
        cvy_entity *known = &self->known[cvy_entity_index(reactions->removed[i]) % MIRROR_IDS];
        CHECK(*known == reactions->removed[i]);
        *known = 0;
        remember(self, ~reactions->removed[i]);
    }
    for (size_t i = 0; i < reactions->added_count; i++) {
        cvy_entity *known = &self->known[cvy_entity_index(reactions->added[i]) % MIRROR_IDS];
        CHECK(!*known);
        *known = reactions->added[i];
        remember(self, reactions->added[i]);
    }
    self->count += reactions->added_count - reactions->removed_count;
}

void mirror_ask(mirror *self, cvy_world *world)
{
    const cvy_reactions *reactions = cvy_world_reactions_type(world, self->type);
    assert_non_null(reactions);
    mirror_apply(self, reactions);
}

void mirror_react(cvy_batch *batch)
{
    mirror *self = batch->context;
    mirror_apply(self, cvy_read_reactions_type(batch, self->type));
}

cvy_system mirror_system(mirror *self, cvy_world *world, const char *name, bool is_local)
{
    const cvy_term term = {.type = self->type, .access = CVY_ACCESS_REACT};
    return SYSTEM(world, .name = name, .terms = &(cvy_terms){&term, 1}, .run = mirror_react, .context = self,
                  .local = is_local, .group = CVY_PRESENTATION);
}

bool mirror_is_right(const mirror *self, cvy_world *world)
{
    size_t count = 0;
    for (size_t id = 0; count < self->count && id < MIRROR_IDS; id++) {
        const cvy_entity entity = self->known[id];
        if (entity && (!cvy_has_type(world, entity, self->type) || cvy_has(world, entity, cvy_prefab) ||
                       cvy_has(world, entity, cvy_disabled))) {
            return false;
        }
        count += entity != 0;
    }
    const cvy_term term = {.type = self->type,
                           .access = CVY_ACCESS_WITH,
                           .flags = self->type->kind & CVY_ENABLEABLE ? CVY_ON_OR_OFF : 0};
    return count == self->count && count == count_matches(world, &(cvy_terms){&term, 1});
}
