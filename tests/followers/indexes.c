/* What an index answers for each kind of field, and how it follows each way of writing. */
#include "followers/followers.h"

typedef struct {
    int64_t wide;
    uint64_t unsigned_wide;
    float speed;
    int16_t slots[3];
    int8_t tiny;
    bool is_ready;
    char label[8];
    uint8_t bits[2];
    uint16_t small;
} Record;
CVY_COMPONENT(Record,
              .fields = CVY_FIELDS(CVY_FIELD(Record, wide, CVY_I64),
                                   CVY_FIELD(Record, unsigned_wide, CVY_U64),
                                   CVY_FIELD(Record, speed, CVY_F32), CVY_FIELD(Record, slots, CVY_I16),
                                   CVY_FIELD(Record, tiny, CVY_I8), CVY_FIELD(Record, is_ready, CVY_BOOL),
                                   CVY_FIELD(Record, label, CVY_CHAR),
                                   CVY_BIT_FIELD(rank, CVY_UNSIGNED_BITS, 8 * offsetof(Record, bits), 3),
                                   CVY_BIT_FIELD(mood, CVY_SIGNED_BITS, 8 * offsetof(Record, bits) + 6, 4),
                                   CVY_FIELD(Record, small, CVY_U16)));

SINGLE_TEST(integers_bools_and_bitfields_are_found_by_their_values)
{
    const cvy_entity zero = SPAWN(world, CVY_ZERO(Record));
    const cvy_entity entity = SPAWN(world, CVY_VALUE(Record, {.wide = INT64_MIN,
                                                              .unsigned_wide = UINT64_MAX,
                                                              .tiny = -3,
                                                              .is_ready = true,
                                                              .bits = {0x80 | 0x38 | 5, 3},
                                                              .small = 65535}));
    assert_holders(world, Record, wide, INT64_MIN, LIST(entity));
    assert_holders(world, Record, wide, 0, LIST(zero));
    assert_holders(world, Record, unsigned_wide, UINT64_MAX, LIST(entity));
    assert_holders(world, Record, tiny, -3, LIST(entity));
    assert_holders(world, Record, tiny, 253, NOBODY);
    assert_holders(world, Record, small, 65535, LIST(entity));
    assert_holders(world, Record, small, -1, NOBODY);
    assert_holders(world, Record, is_ready, true, LIST(entity));
    assert_holders(world, Record, is_ready, false, LIST(zero));
    assert_holders(world, Record, rank, 5, LIST(entity));
    assert_holders(world, Record, mood, -2, LIST(entity));
    assert_int_equal(MATCHES(world, CVY_WHERE(Record, mood, -2), CVY_WHERE(Record, tiny, -3)), 1);
}

SINGLE_TEST(text_is_found_whole_and_up_to_its_first_zero)
{
    const cvy_entity empty = SPAWN(world, CVY_ZERO(Record));
    const cvy_entity ant = SPAWN(world, CVY_VALUE(Record, {.label = {'a', 'n', 't', 0, 'x'}}));
    Record full = {0};
    memcpy(full.label, "antelope", sizeof full.label);
    full.bits[0] = 's';
    const cvy_entity antelope = SPAWN(world, CVY_COPY(Record, &full));
    assert_holders(world, Record, label, cvy_text_value("ant"), LIST(ant));
    assert_holders(world, Record, label, cvy_text_value("antelope"), LIST(antelope));
    assert_holders(world, Record, label, cvy_text_value(""), LIST(empty));
    assert_holders(world, Record, label, 'a', NOBODY);
    assert_int_equal(MATCHES(world, CVY_WHERE(Record, label, cvy_text_value("ant"))), 1);
}

SINGLE_TEST(each_element_of_an_array_counts_and_its_entity_is_listed_once)
{
    const cvy_entity a = SPAWN(world, CVY_VALUE(Record, {.slots = {7, -1, 7}}));
    const cvy_entity b = SPAWN(world, CVY_VALUE(Record, {.slots = {9, 8, 7}}));
    assert_holders(world, Record, slots, 7, LIST(a, b));
    assert_holders(world, Record, slots, -1, LIST(a));
    cvy_modify(world, a, Record)->slots[0] = 8;
    assert_holders(world, Record, slots, 7, LIST(a, b));
    assert_holders(world, Record, slots, 8, LIST(a, b));
    assert_ok(cvy_set(world, b, Record, {.slots = {-1, -1, -1}}));
    assert_holders(world, Record, slots, -1, LIST(a, b));
    assert_holders(world, Record, slots, 9, NOBODY);
}

typedef struct {
    uint64_t verb;
    union {
        cvy_entity victim;
        int64_t ticks;
    };
} Order;
CVY_COMPONENT(Order, .fields = CVY_FIELDS(CVY_FIELD(Order, verb, CVY_U64),
                                          CVY_FIELD(Order, victim, CVY_ENTITY | CVY_WHEN(1)),
                                          CVY_FIELD(Order, ticks, CVY_I64 | CVY_WHEN(2))));

SINGLE_TEST(a_member_of_a_union_is_listed_only_while_it_is_selected)
{
    const cvy_entity victim = SPAWN(world, CVY_ZERO(Order));
    const cvy_entity entity = SPAWN(world, CVY_VALUE(Order, {1, .victim = victim}));
    assert_holders(world, Order, victim, victim, LIST(entity));
    assert_holders(world, Order, ticks, victim, NOBODY);
    assert_holders(world, Order, ticks, 0, NOBODY);
    cvy_modify(world, entity, Order)->verb = 2;
    assert_holders(world, Order, victim, victim, NOBODY);
    assert_holders(world, Order, ticks, victim, LIST(entity));
    assert_int_equal(MATCHES(world, CVY_WHERE(Order, victim, victim)), 0);
}

static void befriend(cvy_batch *batch)
{
    Friends *friends = cvy_write(batch, Friends);
    for (size_t i = 0; i < batch->count; i++) {
        friends[i].count = 1;
        cvy_buffer_append(batch, Friends, &friends[i], &batch->entities[i], 1);
    }
}

SINGLE_TEST(the_items_of_a_buffer_are_followed_as_it_grows_and_shrinks)
{
    const cvy_entity a = SPAWN(world, CVY_ZERO(Red)), b = SPAWN(world, CVY_ZERO(Red));
    const cvy_entity holder = SPAWN(world, CVY_ZERO(Friends));
    assert_holders(world, Friends, value, a, NOBODY);
    assert_ok(cvy_append(world, holder, Friends, LIST(a, 0, a).items, 3));
    assert_holders(world, Friends, value, a, LIST(holder));
    assert_holders(world, Friends, value, 0, NOBODY);
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_append(commands, holder, Friends, &b, 1));
    assert_applies(world, commands);
    assert_holders(world, Friends, value, b, LIST(holder));
    SYSTEM(world, .each = befriend, .terms = CVY_TERMS(CVY_WRITE(Friends)));
    assert_steps(world);
    assert_holders(world, Friends, value, b, NOBODY);
    assert_holders(world, Friends, value, holder, LIST(holder));
    cvy_modify(world, holder, Friends)->count = 0;
    assert_holders(world, Friends, value, a, NOBODY);
}

SINGLE_TEST(the_links_of_the_hierarchy_can_be_indexed)
{
    const cvy_entity a = SPAWN(world, CVY_ZERO(Red)), b = SPAWN(world, CVY_ZERO(Red));
    const cvy_entity first = made(cvy_spawn_child(world, a)), second = made(cvy_spawn_child(world, a));
    assert_holders(world, cvy_links, parent, a, LIST(first, second));
    assert_holders(world, cvy_links, next_sibling, second, LIST(first));
    assert_holders(world, cvy_links, last_child, second, LIST(a));
    assert_ok(cvy_set_parent(world, second, b));
    assert_holders(world, cvy_links, parent, b, LIST(second));
    assert_holders(world, cvy_links, next_sibling, second, NOBODY);
    assert_holders(world, cvy_links, last_child, second, LIST(b));
    const cvy_entity copy = made(cvy_instantiate_child(world, a, b));
    assert_holders(world, cvy_links, parent, a, LIST(first, copy));
    assert_holders(world, cvy_links, parent, copy, LIST(cvy_get_links(world, copy).first_child));
    assert_holders(world, cvy_links, next_sibling, copy, LIST(first));
    assert_ok(cvy_destroy(world, copy));
    assert_holders(world, cvy_links, parent, copy, NOBODY);
    assert_holders(world, cvy_links, last_child, first, LIST(a));
}

typedef struct {
    int value;
} Sensor;
CVY_COMPONENT(Sensor, .kind = CVY_ENABLEABLE | CVY_CLEANUP, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_I32)));

SINGLE_TEST(holders_come_by_index_and_include_the_hidden_and_the_switched_off)
{
    cvy_entity e[4];
    assert_ok(cvy_spawn_many(world, 4, e));
    assert_holders(world, Sensor, value, 0, NOBODY);
    assert_ok(cvy_destroy(world, e[1]));
    e[1] = SPAWN(world, CVY_ZERO(cvy_prefab));
    for (int i = 4; i--;) {
        assert_ok(cvy_add(world, e[i], Sensor));
    }
    assert_ok(cvy_add(world, e[0], cvy_disabled));
    assert_ok(cvy_enable(world, e[2], Sensor, false));
    assert_ok(cvy_destroy(world, e[3]));
    assert_holders(world, Sensor, value, 0, ((cvy_entities){e, 4}));
}

SINGLE_TEST(an_id_that_is_used_again_is_listed_under_its_new_handle)
{
    for (size_t count = 3; count <= 300; count *= 10) {
        const cvy_entity *entities = SPAWN_NUMBERED(world, count, CVY_TYPE(Team));
        assert_int_equal(cvy_holders(cvy_get_index(world, Team, value), 0).count, count);
        assert_ok(cvy_destroy(world, entities[1]));
        const cvy_entity heir = SPAWN(world, CVY_ZERO(Team));
        const cvy_entities found = cvy_holders(cvy_get_index(world, Team, value), 0);
        size_t heirs = 0;
        for (size_t i = 0; i < found.count; i++) {
            heirs += found.items[i] == heir;
        }
        assert_true(found.count == count && heirs == 1);
        assert_ok(cvy_destroy_all(world, QUERY(world, CVY_WITH(Team))));
    }
}

/* Every way of writing gives entity number n the value n % `modulus`. */
typedef struct writing {
    cvy_world *world;
    const cvy_type *type;
    const cvy_entity *entities;
    int modulus;
} writing;

static void assert_index_follows(const writing *self)
{
    const cvy_field_index *index = cvy_get_index_type(self->world, self->type, "value");
    for (size_t value = 0; value <= (size_t)self->modulus; value++) {
        const cvy_entities found = cvy_holders(index, value);
        size_t count = 0;
        for (size_t n = value; n < MANY && value < (size_t)self->modulus; n += (size_t)self->modulus) {
            assert_true(count < found.count && found.items[count++] == self->entities[n]);
        }
        assert_int_equal(found.count, count);
    }
}

static void write_own_rows(cvy_batch *batch)
{
    const writing *self = batch->context;
    int *values = cvy_write_type(batch, self->type);
    for (size_t i = 0; i < batch->count; i++) {
        values[i] = cvy_read(batch, Number)[i].value % self->modulus;
    }
}

static void write_by_lookup(cvy_batch *batch)
{
    const writing *self = batch->context;
    for (int n = 0; n < MANY; n++) {
        *(int *)cvy_lookup_write_type(batch, self->entities[n], self->type) = n % self->modulus;
    }
}

static void write_by_command(cvy_batch *batch)
{
    const writing *self = batch->context;
    for (size_t i = 0; i < batch->count; i++) {
        const int n = cvy_read(batch, Number)[i].value, value = n % self->modulus;
        n % 2
            ? cvy_defer_set_type(batch->commands, batch->entities[i], self->type, &value)
            : cvy_defer_set_field_type(batch->commands, batch->entities[i], self->type, 0, sizeof n, &value);
    }
}

static void write_and_move(cvy_batch *batch)
{
    write_own_rows(batch);
    for (size_t i = 0; i < batch->count; i++) {
        if (cvy_read(batch, Number)[i].value % 3 == 0) {
            cvy_defer_add(batch->commands, batch->entities[i], Red);
        }
    }
}

static void step_once(writing *self, cvy_system_desc desc)
{
    self->modulus++;
    desc.context = self;
    const cvy_system system = made(cvy_system_create(self->world, &desc));
    assert_steps(self->world);
    assert_ok(cvy_system_destroy(self->world, system));
    assert_index_follows(self);
}

static void write_in_every_way(cvy_world *world, const cvy_type *type)
{
    writing self = {world, type, SPAWN_NUMBERED(world, MANY, type), 1};
    const cvy_terms *own = CVY_TERMS(CVY_READ(Number), {.type = type, .access = CVY_ACCESS_WRITE});
    const cvy_terms *lookup = CVY_TERMS({.type = type, .access = CVY_ACCESS_LOOKUP_WRITE});
    const cvy_query query = made(cvy_query_create(world, own));
    assert_index_follows(&self);
    step_once(&self, (cvy_system_desc){.each = write_own_rows, .terms = own, .grain = 100});
    step_once(&self, (cvy_system_desc){.run = write_by_lookup, .terms = lookup});
    step_once(&self, (cvy_system_desc){.exclusive = write_by_lookup, .terms = lookup});
    step_once(&self, (cvy_system_desc){.each = write_by_command, .terms = CVY_TERMS(CVY_READ(Number))});
    cvy_snapshot *snapshot = snapshot_of(world);
    const writing then = self;
    step_once(&self, (cvy_system_desc){.each = write_and_move, .terms = own});
    const saved_world saved = save_world(world);
    const writing later = self;

    self.modulus++;
    assert_ok(cvy_query_each(world, query, write_own_rows, &self));
    assert_index_follows(&self);
    const cvy_entity_job_desc job = {.terms = own, .each = write_own_rows, .context = &self};
    self.modulus++;
    made(cvy_entity_job_start(world, &job));
    assert_index_follows(&self);
    self.modulus = MANY / 2;
    for (int n = 0; n < MANY; n++) {
        *(int *)cvy_modify_type(world, self.entities[n], type) = n % self.modulus;
    }
    assert_index_follows(&self);
    self.modulus = 2;
    for (int n = MANY; n--;) {
        assert_ok(cvy_set_type(world, self.entities[n], type, &(int){n % self.modulus}));
    }
    assert_index_follows(&self);
    self.modulus = 1;
    assert_ok(cvy_set_all_type(world, query, type, NULL));
    assert_index_follows(&self);

    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_index_follows(&then);
    step_once(&self, (cvy_system_desc){.each = write_own_rows, .terms = own});
    load_world(world, saved);
    assert_index_follows(&later);
    step_once(&self, (cvy_system_desc){.each = write_own_rows, .terms = own});
    assert_ok(cvy_world_trim(world));
    assert_index_follows(&self);
}

WORLD_TEST(an_index_follows_every_way_of_writing_a_column)
{
    write_in_every_way(world, CVY_TYPE(Team));
}

WORLD_TEST(an_index_follows_every_way_of_writing_a_sparse_type)
{
    write_in_every_way(world, CVY_TYPE(Badge));
}

static void promote(cvy_batch *batch)
{
    cvy_write(batch, Team)[batch->count - 1].value = 1;
}

SINGLE_TEST(a_row_that_a_system_wrote_is_followed_when_it_fills_a_hole_in_another_chunk)
{
    const cvy_entity *entities = SPAWN_NUMBERED(world, CVY_CHUNK_ROWS + 1, CVY_TYPE(Team));
    assert_holders(world, Team, value, 1, NOBODY);
    assert_ok(cvy_query_each(world, QUERY(world, CVY_WRITE(Team), CVY_WHERE(Team, value, 0)), promote, NULL));
    assert_ok(cvy_destroy(world, entities[0]));
    const cvy_entities found = cvy_holders(cvy_get_index(world, Team, value), 1);
    assert_int_equal(found.items[found.count - 1], entities[CVY_CHUNK_ROWS]);
}

static void write_and_ask_in_turn(cvy_batch *batch)
{
    Team *teams = cvy_write(batch, Team);
    for (int value = 1; value <= 3; value++) {
        teams[0].value = value;
        CHECK(cvy_holders(cvy_get_index(batch->world, Team, value), (uint64_t)value).count == 1);
    }
    teams[0].value = 4;
}

SINGLE_TEST(the_host_may_ask_between_the_writes_of_its_own_iteration)
{
    const cvy_entity entity = SPAWN(world, CVY_ZERO(Team));
    assert_ok(cvy_query_each(world, QUERY(world, CVY_WRITE(Team)), write_and_ask_in_turn, NULL));
    assert_holders(world, Team, value, 4, LIST(entity));
}

static void change_and_ask_alone(cvy_batch *batch)
{
    const cvy_entity entity = cvy_spawn(batch->world, CVY_ZERO(Team), CVY_ZERO(Badge));
    for (int value = 1; value <= 3; value++) {
        cvy_lookup_write(batch, entity, Team)->value = value;
        cvy_lookup_write(batch, entity, Badge)->value = value;
        CHECK(same_list(cvy_holders(cvy_read_index(batch, Team, value), (uint64_t)value), LIST(entity)));
        CHECK(
            same_list(cvy_holders(cvy_get_index(batch->world, Badge, value), (uint64_t)value), LIST(entity)));
    }
    cvy_lookup_write(batch, entity, Team)->value = 4;
}

SINGLE_TEST(an_exclusive_system_sees_its_own_changes_each_time_that_it_asks)
{
    SYSTEM(world, .exclusive = change_and_ask_alone,
           .terms = CVY_TERMS(CVY_INDEX(Team, value), CVY_LOOKUP_WRITE(Team), CVY_LOOKUP_WRITE(Badge)));
    assert_steps(world);
    assert_int_equal(cvy_holders(cvy_get_index(world, Team, value), 4).count, 1);
}

/* Everyone has the same Team, which counts the writes so far. */
static void check_everyone_is_in_one_team(cvy_batch *batch)
{
    const cvy_field_index *index = cvy_read_index(batch, Team, value);
    const int team = cvy_read(batch, Team)[0].value;
    CHECK(cvy_holders(index, (uint64_t)team).count == MANY && !cvy_holders(index, (uint64_t)team + 1).count);
}

static void join_the_next_team(cvy_batch *batch)
{
    Team *teams = cvy_write(batch, Team);
    for (size_t i = 0; i < batch->count; i++) {
        teams[i].value++;
    }
}

static void check_and_join_the_next_team(cvy_batch *batch)
{
    check_everyone_is_in_one_team(batch);
    join_the_next_team(batch);
}

WORLD_TEST(each_system_sees_the_index_as_it_was_at_its_own_start)
{
    SPAWN_NUMBERED(world, MANY, CVY_TYPE(Team));
    for (int round = 0; round < 2; round++) {
        SYSTEM(world, .each = join_the_next_team, .terms = CVY_TERMS(CVY_WRITE(Team)));
        for (int reader = 0; reader < 4; reader++) {
            SYSTEM(world, .each = check_everyone_is_in_one_team,
                   .terms = CVY_TERMS(CVY_READ(Team), CVY_INDEX(Team, value)));
        }
        SYSTEM(world, .each = check_and_join_the_next_team, .grain = 64,
               .terms = CVY_TERMS(CVY_WRITE(Team), CVY_INDEX(Team, value)));
    }
    for (uint64_t chaos = 0; chaos < 4; chaos++) {
        assert_ok(cvy_world_set_chaos(world, chaos));
        assert_steps(world);
    }
    assert_int_equal(cvy_holders(cvy_get_index(world, Team, value), 16).count, MANY);
}

WORLD_TEST(a_system_that_writes_what_it_indexes_waits_for_all_of_the_writer_before_it)
{
    SPAWN_NUMBERED(world, MANY, CVY_TYPE(Team));
    SYSTEM(world, .each = join_the_next_team, .terms = CVY_TERMS(CVY_WRITE(Team)));
    SYSTEM(world, .each = check_and_join_the_next_team,
           .terms = CVY_TERMS(CVY_WRITE(Team), CVY_INDEX(Team, value)));
    assert_steps(world);
    assert_steps(world);
}

WORLD_TEST(started_jobs_read_an_index_in_their_order)
{
    SPAWN_NUMBERED(world, MANY, CVY_TYPE(Team));
    const cvy_entity_job_desc writer = {.each = join_the_next_team, .terms = CVY_TERMS(CVY_WRITE(Team))};
    const cvy_entity_job_desc reader = {.each = check_everyone_is_in_one_team,
                                        .terms = CVY_TERMS(CVY_READ(Team), CVY_INDEX(Team, value))};
    for (int i = 0; i < 9; i++) {
        made(cvy_entity_job_start(world, i % 3 ? &reader : &writer));
    }
    assert_ok(cvy_world_sync(world));
}

static void read_and_meet(cvy_batch *batch)
{
    rendezvous_meet(batch->context, 2);
    CHECK(cvy_holders(cvy_read_index(batch, Team, value), 0).count == 2);
}

WORLD_TEST_AT(readers_of_one_index_run_at_once, 2, 8)
{
    rendezvous point = {0};
    SPAWN_NUMBERED(world, 2, CVY_TYPE(Team));
    for (int i = 0; i < 2; i++) {
        SYSTEM(world, .run = read_and_meet, .context = &point, .terms = CVY_TERMS(CVY_INDEX(Team, value)));
    }
    assert_steps(world);
}

WORLD_TEST_AT(a_system_that_writes_what_it_indexes_runs_in_parallel, 2, 8)
{
    rendezvous point = {0};
    SPAWN_NUMBERED(world, 2, CVY_TYPE(Team));
    SYSTEM(world, .each = read_and_meet, .context = &point, .grain = 1,
           .terms = CVY_TERMS(CVY_WRITE(Team), CVY_INDEX(Team, value)));
    assert_steps(world);
}

SINGLE_TEST(long_lists_stay_in_order_through_scattered_changes)
{
    const cvy_entity *entities = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Team));
    cvy_random random = cvy_random_stream(1, 0, 0);
    for (size_t round = 0; round < 30; round++) {
        for (size_t left = (size_t)1 << round % 15; left; left--) {
            const uint64_t draw = cvy_random_next(&random);
            cvy_modify(world, entities[draw % MANY], Team)->value = (int)((draw >> 32) % (1 + round % 4));
        }
        const cvy_field_index *index = cvy_get_index(world, Team, value);
        size_t met[4] = {0};
        for (size_t i = 0; i < MANY; i++) {
            const int team = cvy_get(world, entities[i], Team)->value;
            assert_int_equal(cvy_holders(index, (uint64_t)team).items[met[team]++], entities[i]);
        }
        for (size_t team = 0; team < 4; team++) {
            assert_int_equal(cvy_holders(index, team).count, met[team]);
        }
    }
}

static void read_another_field(cvy_batch *batch)
{
    CHECK(!cvy_read_index(batch, Record, tiny));
}

SINGLE_TEST(an_index_is_refused_on_floats_and_on_what_was_not_declared)
{
    assert_refused(test, cvy_get_index(world, Record, speed), CVY_ERROR_TYPE, "Record.speed", "floating");
    assert_refused(test, cvy_get_index(world, Record, nothing), CVY_ERROR_TYPE, "Record.nothing");
    assert_refused(test, cvy_get_index(world, Number, value), CVY_ERROR_TYPE, "Number.value", "fields");
    assert_refused(test, cvy_get_index_type(world, CVY_TYPE(Record), NULL), CVY_ERROR_TYPE, "null");
    assert_int_equal(cvy_holders(NULL, 0).count, 0);
    cvy_system_desc desc = {.name = "nosy", .run = read_another_field};
    desc.terms = CVY_TERMS(CVY_INDEX(Record, speed));
    assert_refused(test, cvy_system_create(world, &desc), CVY_ERROR_TYPE, "nosy", "Record.speed");
    assert_refused(test, cvy_query_create(world, CVY_TERMS(CVY_INDEX(Record, tiny))), CVY_ERROR_ARGUMENT,
                   "Record");
    desc.terms = CVY_TERMS(CVY_INDEX(Record, small));
    const cvy_system system = made(cvy_system_create(world, &desc));
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ACCESS, "nosy", "Record.tiny", "CVY_INDEX");
    assert_ok(cvy_system_destroy(world, system));
    desc.terms = CVY_TERMS(CVY_LOOKUP(Record));
    made(cvy_system_create(world, &desc));
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ACCESS, "nosy", "Record", "CVY_INDEX");
}

enum {
    LONG_LIST = 300
};

SINGLE_TEST(a_long_list_is_in_order_whenever_it_is_read_between_changes)
{
    cvy_entity all[LONG_LIST];
    for (int i = 0; i < LONG_LIST; i++) {
        all[i] = SPAWN(world, CVY_VALUE(Team, {i % 2}));
    }
    for (int round = 0; round < 3000; round++) {
        assert_ok(cvy_set(world, all[round * 37 % LONG_LIST], Team, {round / 7 % 2}));
        const cvy_field_index *index = cvy_get_index(world, Team, value);
        const int team = round % 1100 == 0; /* the other list is read so seldom that its notes pile up */
        const cvy_entities holders = cvy_holders(index, (uint64_t)team);
        size_t count = 0;
        for (int i = 0; i < LONG_LIST; i++) {
            if (cvy_get(world, all[i], Team)->value == team) {
                assert_true(count < holders.count && holders.items[count++] == all[i]);
            }
        }
        assert_int_equal(holders.count, count);
    }
}

/* The flag is relaxed, so that ThreadSanitizer sees only the order that the index itself gives. */
static void raise_flag(cvy_batch *batch)
{
    atomic_store_explicit((atomic_bool *)batch->context, true, memory_order_relaxed);
}

WORLD_TEST_AT(the_host_may_read_a_long_list_that_a_started_job_sorts, 2, 8)
{
    cvy_entity all[LONG_LIST];
    assert_ok(cvy_spawn_many(world, LONG_LIST, all, CVY_ZERO(Team)));
    assert_non_null(cvy_get_index(world, Team, value));
    assert_ok(cvy_destroy(world, all[0]));
    const cvy_field_index *index = cvy_get_index(world, Team, value);
    atomic_bool has_run = false;
    made(cvy_entity_job_start(
        world, &(cvy_entity_job_desc){.each = raise_flag,
                                      .context = &has_run,
                                      .terms = CVY_TERMS(CVY_READ(Team), CVY_INDEX(Team, value))}));
    while (!atomic_load_explicit(&has_run, memory_order_relaxed)) {
        /* a worker runs the job */
    }
    assert_int_equal(cvy_holders(index, 0).items[0], all[1]);
    assert_ok(cvy_world_sync(world));
}

SINGLE_TEST(a_path_finds_the_lowest_of_many_namesakes_between_changes)
{
    cvy_entity all[LONG_LIST];
    bool is_named[LONG_LIST];
    for (int i = 0; i < LONG_LIST; i++) {
        all[i] = SPAWN(world, CVY_VALUE(cvy_name, CVY_ITEMS("a", 2)));
        is_named[i] = true;
    }
    for (int round = 0; round < 1000; round++) {
        const int changed = round % 3 ? round * 37 % LONG_LIST : round % 7;
        is_named[changed] = !is_named[changed];
        assert_ok(cvy_set(world, all[changed], cvy_name, CVY_ITEMS(is_named[changed] ? "a" : "b", 2)));
        int lowest = 0;
        while (lowest < LONG_LIST - 1 && !is_named[lowest]) {
            lowest++;
        }
        assert_int_equal(cvy_find_path(world, 0, "a"), is_named[lowest] ? all[lowest] : 0);
    }
}
