/* Seeded programs write values and move rows in every way that there is, between takes, restores and hashes.
 * Each of those works from what was written, and must agree with a look at every byte. */
#include "state/images.h"

#include "base/compiler.h"

typedef struct Wide {
    _Alignas(128) char bytes[128];
} Wide;
CVY_COMPONENT(Wide);

CVY_TAG(Night, .kind = CVY_INHERITED);

enum {
    MOST_ENTITIES = 8000,
    CROWDED = 4000, /* from here on, nothing is spawned in bulk */
    RING = 5,
    WRITERS = 6
};

typedef struct trial {
    fixture *test;
    cvy_world *world;
    cvy_commands *buffer;
    cvy_commands *commands; /* the buffer, or null while changes are direct */
    uint64_t random;
    cvy_query all, red, blue, aiming;
    cvy_system writers[WRITERS];
    cvy_entity entities[MOST_ENTITIES];
    size_t count;
    cvy_snapshot *ring[RING];
    image images[RING]; /* of the world when each snapshot was taken */
} trial;

/* Makes a change directly or as a command. */
#define CHANGE(self, call, ...)                                                                              \
    ((self)->commands ? cvy_defer_##call((self)->commands, __VA_ARGS__)                                      \
                      : cvy_##call((self)->world, __VA_ARGS__))

static size_t below(trial *self, size_t bound)
{
    self->random = cvy_mix(self->random + 1);
    return (size_t)(self->random % bound);
}

static uint64_t luck_of(const cvy_batch *batch, size_t row)
{
    return cvy_mix(batch->entities[row] + batch->frame);
}

static void heat_all(cvy_batch *batch)
{
    Heat *heat = cvy_write(batch, Heat);
    for (size_t i = 0; i < batch->count; i++) {
        heat[batch->rows[i]].value++;
    }
}

static void inherit_numbers(cvy_batch *batch)
{
    Number *numbers = cvy_write(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        const Number *parent = cvy_read_parent(batch, batch->rows[i], Number);
        numbers[batch->rows[i]].value = parent ? parent->value + 1 : (int)batch->frame;
    }
}

/* It asks for no column, whose stamp would hide a missing one of the switches. */
static void switch_rows(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        const uint64_t luck = luck_of(batch, batch->rows[i]) % 200;
        CHECK(luck > 1 || !cvy_row_enable(batch, batch->rows[i], Switch, luck));
    }
}

static void count_in_listed_rows(cvy_batch *batch)
{
    Switch *switches = cvy_write(batch, Switch);
    for (size_t i = 0; i < batch->count; i++) {
        switches[batch->rows[i]].value++;
    }
}

/* Each entity writes only to itself, so batches on different workers share words of dirty bits but no value.
 */
static void scatter_and_command(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        const cvy_entity entity = batch->entities[i];
        const uint64_t luck = luck_of(batch, i) % 600;
        if (luck < 6) {
            cvy_lookup_write(batch, entity, Number)->value++;
        } else if (luck == 6) {
            cvy_defer_set(batch->commands, entity, Mass, {(int)batch->frame});
        } else if (luck == 7) {
            cvy_defer_destroy(batch->commands, entity);
            cvy_defer_spawn(batch->commands, CVY_ZERO(Number), CVY_VALUE(Aim, {batch->entities[0]}));
        } else if (luck == 8) {
            cvy_defer_append(batch->commands, entity, Path, &(int){7}, 1);
        } else if (luck == 9) {
            cvy_defer_spawn_child(batch->commands, entity, CVY_ZERO(Number));
        } else if (luck == 10) {
            CHECK(!cvy_lookup_enable(batch, entity, Switch, batch->frame % 2));
        } else if (luck == 11 && cvy_lookup(batch, entity, Path)) {
            CHECK(!cvy_buffer_append(batch, Path, cvy_lookup_write(batch, entity, Path), &(int){9}, 1));
        }
    }
}

static void create_writers(trial *self)
{
    cvy_world *world = self->world;
    cvy_system *writer = self->writers;
    *writer++ = SYSTEM(world, .each = heat_all, .terms = CVY_TERMS(CVY_WRITE(Heat), CVY_WITH(Red)));
    *writer++ =
        SYSTEM(world, .each = count_in_listed_rows, .terms = CVY_TERMS(CVY_WRITE(Switch, CVY_ROW_LIST)));
    *writer++ = SYSTEM(world, .each = switch_rows, .terms = CVY_TERMS(CVY_WRITE(Switch, CVY_ON_OR_OFF)));
    *writer++ = SYSTEM(world, .each = inherit_numbers,
                       .terms = CVY_TERMS(CVY_WRITE(Number), CVY_PARENT(Number), CVY_WITH(Night)));
    *writer++ = SYSTEM(world, .each = inherit_numbers,
                       .terms = CVY_TERMS(CVY_WRITE(Number, CVY_ROW_LIST | CVY_CHANGED), CVY_PARENT(Number)));
    *writer++ = SYSTEM(world, .each = scatter_and_command, .scatter = true, .grain = 24,
                       .terms = CVY_TERMS(CVY_WITH(Number), CVY_LOOKUP_WRITE(Number),
                                          CVY_LOOKUP_WRITE(Switch), CVY_LOOKUP_WRITE(Path)));
}

/* A system that stamps whole chunks would hide what the others forget, so only a few run at a time. */
static void run_some_writers(trial *self)
{
    for (size_t i = 0; i < WRITERS; i++) {
        assert_ok(cvy_system_enable(self->world, self->writers[i], !below(self, i + 1 < WRITERS ? 4 : 2)));
    }
    assert_steps(self->world);
}

static bool is_leaf(const trial *self, cvy_entity entity)
{
    return !cvy_get_links(self->world, entity).first_child;
}

static bool is_small_tree(const trial *self, cvy_entity entity)
{
    const cvy_links links = cvy_get_links(self->world, entity);
    return links.first_child == links.last_child && (!links.first_child || is_leaf(self, links.first_child));
}

/* Zero if the one that is drawn has died. */
static cvy_entity draw_entity(trial *self)
{
    const cvy_entity entity = self->count ? self->entities[below(self, self->count)] : 0;
    return cvy_has(self->world, entity, Number) ? entity : 0;
}

static cvy_result change_tree(trial *self, cvy_entity entity)
{
    const cvy_entity other = draw_entity(self);
    switch (other ? below(self, 7) : 0) {
    case 0:
        return CHANGE(self, set_parent, entity, 0);
    case 1:
    case 2:
        /* A parent has the lower id, so even commands that are yet to be applied make no cycle. */
        return (uint32_t)other < (uint32_t)entity && is_leaf(self, entity) &&
                       !cvy_get_links(self->world, other).parent
                   ? CHANGE(self, set_parent, entity, other)
                   : CVY_OK;
    case 3:
        made(CHANGE(self, spawn_child, entity, CVY_VALUE(Number, {3}), CVY_ZERO(Path)));
        return CVY_OK;
    case 4:
        made(!is_small_tree(self, other) || CHANGE(self, instantiate_child, entity, other));
        return CVY_OK;
    case 5:
        return is_small_tree(self, entity) ? CHANGE(self, instantiate, entity, 2, NULL) : CVY_OK;
    default:
        return below(self, 2) ? CHANGE(self, add, entity, Night) : CHANGE(self, remove, entity, Night);
    }
}

static cvy_result change_one(trial *self, cvy_entity entity)
{
    const int number = (int)below(self, 1000);
    switch (below(self, 18)) {
    case 0:
        return CHANGE(self, set, entity, Heat, {number});
    case 1:
        return CHANGE(self, set, entity, Crate, {make_box(number).number});
    case 2:
        return CHANGE(self, append, entity, Path, (int[6]){number}, (size_t)number % 7);
    case 3:
        return CHANGE(self, enable, entity, Switch, number % 2);
    case 4:
        return number % 2 ? CHANGE(self, add, entity, Red) : CHANGE(self, remove, entity, Red);
    case 5:
        return number % 8 ? CHANGE(self, remove, entity, Crate)
                          : CHANGE(self, set, entity, Wide, {{(char)number}});
    case 6:
        return number % 8 ? CHANGE(self, set, entity, Path, CVY_ITEMS(&number, 1))
                          : CHANGE(self, set, entity, Handle, {number});
    case 7:
        return number % 2 ? CHANGE(self, destroy, entity) : CHANGE(self, destroy_many, &entity, 1);
    case 8:
        made(CHANGE(self, spawn, CVY_VALUE(Number, {number}), CVY_ZERO(Switch)));
        return CVY_OK;
    case 9:
    case 10:
        return CHANGE(self, set, entity, Number, {number});
    case 11:
    case 12:
        cvy_modify(self->world, entity, Number)->value += 1 + number;
        return CVY_OK;
    default:
        return change_tree(self, entity);
    }
}

static void change_some(trial *self)
{
    for (size_t left = below(self, 8) ? 1 + below(self, 20) : below(self, 600); left; left--) {
        const cvy_entity entity = draw_entity(self);
        assert_ok(entity ? change_one(self, entity) : CVY_OK);
    }
}

static cvy_result destroy_stretch(trial *self)
{
    static cvy_entity doomed[1200];
    const size_t first = below(self, self->count + 1);
    const size_t count = CVY_MIN(COUNT_OF(doomed), self->count - first);
    memcpy(doomed, self->entities + first, count * sizeof *doomed);
    return CHANGE(self, destroy_many, doomed, count);
}

static cvy_result change_many(trial *self)
{
    const size_t count = self->count > CROWDED ? 1 : 1 + below(self, below(self, 2) ? 70 : 1500);
    switch (below(self, 9)) {
    case 0:
        return CHANGE(self, spawn_many, count, NULL, CVY_VALUE(Number, {1}), CVY_ZERO(Switch));
    case 1:
        return CHANGE(self, spawn_many, count, NULL, CVY_VALUE(Number, {2}), CVY_ZERO(Crate), CVY_ZERO(Path));
    case 2:
        return CHANGE(self, spawn_many, count, NULL, CVY_ZERO(Number), CVY_ZERO(Heat), CVY_ZERO(Red));
    case 3:
        return below(self, 2) ? CHANGE(self, add_all, self->red, Blue)
                              : CHANGE(self, remove_all, self->all, Blue);
    case 4:
        return CHANGE(self, destroy_all, self->blue);
    case 5:
        return CHANGE(self, set_all, self->blue, Number, {(int)count});
    case 6:
        return CHANGE(self, enable_all, below(self, 2) ? self->all : self->red, Switch, below(self, 3));
    case 7:
        return below(self, 2) ? CHANGE(self, add_all, self->aiming, Night)
                              : CHANGE(self, remove_all, self->red, Night);
    default:
        return destroy_stretch(self);
    }
}

static void change_directly_or_by_command(trial *self, bool many)
{
    self->commands = below(self, 2) ? self->buffer : NULL;
    if (many) {
        assert_ok(change_many(self));
    } else {
        change_some(self);
    }
    assert_applies(self->world, self->buffer);
}

/* Sends some entities through another world, and back into their tables. */
static void trade_scenes(trial *self)
{
    cvy_world *other = cvy_world_create(&(cvy_world_desc){.workers = 1});
    const cvy_query query = below(self, 2) ? self->aiming : self->blue;
    const bool copies = self->count < CROWDED && below(self, 2);
    assert_ok((copies ? cvy_scene_copy : cvy_scene_move)(other, self->world, query, NULL, 0));
    assert_ok((below(self, 2) ? cvy_scene_copy : cvy_scene_move)(self->world, other, 0, NULL, 0));
    cvy_world_destroy(other);
}

static void write_outside_steps(trial *self)
{
    cvy_world *world = self->world;
    const cvy_query query = below(self, 2) ? QUERY(world, CVY_WRITE(Switch, CVY_ROW_LIST))
                                           : QUERY(world, CVY_WRITE(Switch, CVY_OFF));
    if (below(self, 2)) {
        assert_ok(cvy_query_each(world, query, count_in_listed_rows, NULL));
    } else {
        assert_ok(
            cvy_entity_job_run(world, &(cvy_entity_job_desc){.query = query, .each = count_in_listed_rows}));
    }
    assert_ok(cvy_query_destroy(world, query));
}

static void restore_and_compare(trial *self, size_t which)
{
    image now = {0};
    assert_ok(cvy_snapshot_restore(self->world, self->ring[which]));
    assert_ok(cvy_world_validate(self->world));
    retake_image(self->world, &now);
    assert_int_equal(now.size, self->images[which].size);
    assert_true(memcmp(now.bytes, self->images[which].bytes, now.size) == 0);
    free(now.bytes);
}

static void take_with_image(trial *self, size_t which)
{
    assert_ok(cvy_snapshot_take(self->world, self->ring[which]));
    retake_image(self->world, &self->images[which]);
}

static void hash_and_compare(trial *self)
{
    const uint64_t expected = first_hash_of(self->world);
    counting_allocator_fail_from(&self->test->memory, below(self, 4) ? 0 : 1 + below(self, 6));
    const uint64_t hash = cvy_world_hash(self->world);
    counting_allocator_fail_from(&self->test->memory, 0);
    assert_int_equal(hash, expected);
}

static void act(trial *self)
{
    self->count =
        CVY_MIN(cvy_query_entities(self->world, self->all, self->entities, MOST_ENTITIES), MOST_ENTITIES);
    const size_t action = below(self, 64);
    const size_t which = below(self, below(self, 8) ? RING - 1 : RING); /* the last one grows old */
    if (action < 24) {
        change_directly_or_by_command(self, action < 8);
    } else if (action < 30) {
        run_some_writers(self);
    } else if (action < 32) {
        trade_scenes(self);
    } else if (action < 34) {
        write_outside_steps(self);
    } else if (action < 45) {
        take_with_image(self, which);
    } else if (action < 52) {
        restore_and_compare(self, which);
    } else if (action < 62) {
        hash_and_compare(self);
    } else if (action == 62) {
        assert_ok(cvy_world_trim(self->world));
    } else {
        assert_ok(cvy_world_load_memory(self->world, self->images[which].bytes, self->images[which].size,
                                        ALL_TYPES));
    }
}

WORLD_TEST(rings_and_cached_hashes_agree_with_saves_over_random_programs)
{
    const char *wanted = getenv("COVEY_TEST_ROUNDS");
    trial *self = calloc(1, sizeof *self);
    *self = (trial){.test = test, .world = world, .random = (uint64_t)test->workers << 32};
    self->buffer = cvy_commands_create(world);
    self->all = QUERY(world, CVY_WITH(Number));
    self->red = QUERY(world, CVY_WITH(Red));
    self->blue = QUERY(world, CVY_WITH(Blue));
    self->aiming = QUERY(world, CVY_WITH(Aim));
    create_writers(self);
    assert_ok(cvy_world_set_chaos(world, test->workers == 8));
    for (size_t i = 0; i < RING; i++) {
        self->ring[i] = cvy_snapshot_create(world);
        assert_ok(change_many(self));
        take_with_image(self, i);
    }
    for (long round = wanted ? strtol(wanted, NULL, 10) : 1000; round > 0; round--) {
        act(self);
    }
    for (size_t i = 0; i < RING; i++) {
        restore_and_compare(self, i);
        free(self->images[i].bytes);
    }
    cvy_commands_destroy(self->buffer);
    free(self);
}
