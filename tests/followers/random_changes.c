/* Seeded random histories, through which every mirror and every index must go on agreeing with the world. */
#include "followers/followers.h"

enum {
    MOST_ALIVE = 400,
    SNAPSHOTS = 3,
    MIRRORS = 6,
    TEAMS = 3
};

typedef struct history {
    cvy_world *world;
    cvy_random random;
    cvy_commands *commands;
    cvy_query everyone, red;
    cvy_entity alive[4 * MOST_ALIVE];
    size_t alive_count;
    cvy_snapshot *snapshots[SNAPSHOTS];
    saved_world saved;
    mirror *host[MIRRORS], *local[MIRRORS];
} history;

static size_t pick(history *self, size_t count)
{
    return (size_t)(cvy_random_next(&self->random) % count);
}

/* Those that await cleanup are left out. */
static void list_alive(history *self)
{
    self->alive_count = cvy_query_entities(self->world, self->everyone, self->alive, COUNT_OF(self->alive));
    assert_true(self->alive_count <= COUNT_OF(self->alive));
}

static cvy_entity anyone(history *self)
{
    return self->alive[pick(self, self->alive_count)];
}

typedef struct drawn_value {
    const cvy_type *type;
    union {
        int number;
        cvy_entity target;
        Debts debts;
    } data;
} drawn_value;

static drawn_value draw_value(history *self, bool may_be_local)
{
    const cvy_type *const types[] = {
        CVY_TYPE(Team),   CVY_TYPE(Badge),        CVY_TYPE(Switch),  CVY_TYPE(Handle), CVY_TYPE(Red),
        CVY_TYPE(Team),   CVY_TYPE(cvy_disabled), CVY_TYPE(Follows), CVY_TYPE(Docked), CVY_TYPE(Hunts),
        CVY_TYPE(PartOf), CVY_TYPE(Debts),        CVY_TYPE(Glow)};
    drawn_value value;
    memset(&value, 0, sizeof value);
    value.type = types[pick(self, COUNT_OF(types) - !may_be_local)];
    if (value.type->item_size) {
        value.data.debts.count = (uint32_t)pick(self, 3);
        value.data.debts.local[0].target = anyone(self);
        value.data.debts.local[1].target = anyone(self);
    } else if (value.type->size == sizeof(cvy_entity)) {
        value.data.target = anyone(self);
    } else {
        value.data.number = (int)pick(self, TEAMS);
    }
    return value;
}

static void change_directly(history *self)
{
    cvy_world *world = self->world;
    const cvy_entity entity = anyone(self);
    const drawn_value value = draw_value(self, true);
    const void *data = value.type->size ? &value.data : NULL;
    const size_t action = pick(self, 60);
    if (action < 30) {
        assert_ok(cvy_set_type(world, entity, value.type, data));
    } else if (action < 48) {
        assert_ok(cvy_remove_type(world, entity, value.type));
    } else if (action < 52) {
        assert_ok(cvy_destroy(world, entity));
    } else if (action < 55) {
        made(cvy_spawn_child(world, entity, CVY_ZERO(Team), CVY_ZERO(Badge)));
    } else if (action < 58 && self->alive_count < MOST_ALIVE) {
        assert_ok(cvy_instantiate(world, entity, 2, NULL));
    } else if (action == 58 && value.type != CVY_TYPE(PartOf)) {
        assert_ok(cvy_set_all_type(world, self->red, value.type, data));
    } else {
        assert_ok(cvy_remove_all_type(world, self->red, value.type));
    }
}

/* Few entities get many commands, so that they fold. */
static void change_by_commands(history *self)
{
    const cvy_entity targets[] = {anyone(self), anyone(self), anyone(self),
                                  cvy_defer_spawn(self->commands, CVY_ZERO(Team))};
    for (size_t left = pick(self, 24); left; left--) {
        const cvy_entity entity = targets[pick(self, COUNT_OF(targets))];
        const drawn_value value = draw_value(self, false);
        const size_t action = pick(self, 24);
        assert_ok(action < 12   ? cvy_defer_set_type(self->commands, entity, value.type,
                                                   value.type->size ? &value.data : NULL)
                  : action < 20 ? cvy_defer_remove_type(self->commands, entity, value.type)
                  : action < 23 ? cvy_defer_set_field(self->commands, entity, Team, value, (int)action - 20)
                                : cvy_defer_destroy(self->commands, entity));
    }
    assert_applies(self->world, self->commands);
}

static void replace_the_world(history *self)
{
    cvy_snapshot *snapshot = self->snapshots[pick(self, SNAPSHOTS)];
    const size_t action = pick(self, 12);
    if (action < 5) {
        assert_ok(cvy_snapshot_take(self->world, snapshot));
    } else if (action < 9) {
        assert_ok(cvy_snapshot_restore(self->world, snapshot));
    } else if (action == 9) {
        assert_ok(cvy_world_trim(self->world));
    } else if (action == 10 || !self->saved.bytes) {
        free(self->saved.bytes);
        self->saved = save_world(self->world);
    } else {
        assert_ok(cvy_world_load_memory(self->world, self->saved.bytes, self->saved.size, NULL));
    }
}

static void change_some_teams(cvy_batch *batch)
{
    if (batch->frame % 2) {
        Team *teams = cvy_write(batch, Team);
        for (size_t i = 0; i < batch->count; i += 2) {
            teams[i].value = (teams[i].value + 1) % TEAMS;
        }
    }
}

static void finish_cleanup(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        cvy_defer_remove(batch->commands, batch->entities[i], Handle);
    }
}

static bool holds(cvy_world *world, cvy_entity entity, const cvy_type *type, uint64_t value)
{
    const void *held = cvy_get_type(world, entity, type);
    const Debts *debts = held && type->item_size ? held : NULL;
    for (size_t i = 0; debts && i < debts->count; i++) {
        if (cvy_items(debts)[i].target == value) {
            return true;
        }
    }
    return held && !debts &&
           value == (type->size == sizeof(int) ? (uint64_t) * (const int *)held : *(const cvy_entity *)held);
}

static void assert_index_is_right(history *self, const cvy_type *type, const char *field, uint64_t value)
{
    const cvy_entities found = cvy_holders(cvy_get_index_type(self->world, type, field), value);
    size_t count = 0;
    for (size_t i = 0; i < self->alive_count; i++) {
        count += holds(self->world, self->alive[i], type, value);
    }
    assert_int_equal(found.count, count);
    for (size_t i = 0; i < found.count; i++) {
        assert_true(holds(self->world, found.items[i], type, value));
        assert_true(!i || cvy_entity_index(found.items[i - 1]) < cvy_entity_index(found.items[i]));
    }
}

static void assert_target_is_whole(cvy_world *world, cvy_entity target)
{
    assert_true(cvy_alive(world, target) && !cvy_has(world, target, cvy_destroyed));
}

static void assert_no_dead_targets(history *self)
{
    const cvy_type *const types[] = {CVY_TYPE(Follows), CVY_TYPE(Docked), CVY_TYPE(Hunts), CVY_TYPE(PartOf)};
    for (size_t i = 0; i < self->alive_count; i++) {
        for (size_t k = 0; k < COUNT_OF(types); k++) {
            const cvy_entity *target = cvy_get_type(self->world, self->alive[i], types[k]);
            if (target && (*target || k)) {
                assert_target_is_whole(self->world, *target);
            }
        }
        const Debts *debts = cvy_get(self->world, self->alive[i], Debts);
        for (size_t k = 0; debts && k < debts->count; k++) {
            assert_target_is_whole(self->world, cvy_items(debts)[k].target);
        }
    }
}

static void read_some_followers(history *self, cvy_random *choices)
{
    const uint64_t choice = cvy_random_next(choices);
    mirror *asked = self->host[choice % MIRRORS];
    mirror_ask(asked, self->world);
    assert_true(mirror_is_right(asked, self->world));
    const cvy_entity target = self->alive[(choice >> 32) % self->alive_count];
    switch (choice >> 8 & 7) {
    case 0:
        assert_index_is_right(self, CVY_TYPE(Team), "value", target % TEAMS);
        break;
    case 1:
        assert_index_is_right(self, CVY_TYPE(Badge), "value", target % TEAMS);
        break;
    case 2:
        assert_index_is_right(self, CVY_TYPE(Follows), "target", target);
        assert_index_is_right(self, CVY_TYPE(Hunts), "target", target);
        break;
    case 3:
        assert_index_is_right(self, CVY_TYPE(Debts), "target", target);
        assert_index_is_right(self, CVY_TYPE(PartOf), "target", target);
        break;
    default:
        break;
    }
}

static void open_history(history *self, bool is_watched)
{
    cvy_world *world = self->world;
    const cvy_type *const mirrored[MIRRORS] = {CVY_TYPE(Team),   CVY_TYPE(Badge),  CVY_TYPE(Glow),
                                               CVY_TYPE(Switch), CVY_TYPE(Handle), CVY_TYPE(Docked)};
    self->commands = cvy_commands_create(world);
    self->everyone = QUERY(world, CVY_WITH(cvy_disabled, CVY_OPTIONAL), CVY_WITHOUT(cvy_destroyed));
    self->red = QUERY(world, CVY_WITH(Red), CVY_WITHOUT(cvy_destroyed));
    SYSTEM(world, .each = change_some_teams, .terms = CVY_TERMS(CVY_WRITE(Team), CVY_WITHOUT(Switch)));
    SYSTEM(world, .each = finish_cleanup, .terms = CVY_TERMS(CVY_WITH(cvy_destroyed)));
    for (size_t i = 0; i < MIRRORS; i++) {
        self->host[i] = mirror_create(mirrored[i]);
        self->local[i] = mirror_create(mirrored[i]);
        if (is_watched) {
            mirror_system(self->local[i], world, NULL, true);
        }
    }
    for (size_t i = 0; i < SNAPSHOTS; i++) {
        self->snapshots[i] = snapshot_of(world);
    }
}

/* Returns a hash of the states that the world went through. */
static uint64_t play_history(int workers, uint64_t seed, bool is_watched)
{
    fixture *test = fixture_open(workers);
    history self = {.world = test->world, .random = cvy_random_stream(seed, 0, 0)};
    cvy_random choices = cvy_random_stream(seed, 1, 0);
    uint64_t states = 0;
    open_history(&self, is_watched);
    for (int turn = 0; turn < 500; turn++) {
        list_alive(&self);
        if (self.alive_count < 20) {
            assert_ok(cvy_spawn_many(self.world, seed % 2 ? 20 : 200, NULL, CVY_ZERO(Team)));
            list_alive(&self);
        }
        assert_no_dead_targets(&self);
        if (is_watched) {
            read_some_followers(&self, &choices);
        }
        const size_t action = pick(&self, 16);
        action < 8    ? change_directly(&self)
        : action < 12 ? change_by_commands(&self)
        : action < 15 ? replace_the_world(&self)
                      : assert_steps(self.world);
        for (size_t i = 0; action == 15 && is_watched && i < MIRRORS; i++) {
            assert_true(mirror_is_right(self.local[i], self.world));
        }
        assert_checks_held();
        states = states * 31 + cvy_world_hash(self.world);
    }
    for (size_t i = 0; i < MIRRORS; i++) {
        free(self.host[i]);
        free(self.local[i]);
    }
    free(self.saved.bytes);
    fixture_close(test);
    return states;
}

WORLD_TEST(mirrors_and_indexes_equal_the_world_and_reading_them_changes_no_hash)
{
    for (uint64_t round = 0; round < 6; round++) {
        const uint64_t seed = 1000 * (uint64_t)test->workers + round;
        assert_int_equal(play_history(test->workers, seed, true), play_history(1, seed, false));
    }
}
