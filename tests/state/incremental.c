/* Takes, restores and hashes work from what was written. These tests compare them with saves and with the
 * hashes of fresh worlds, which look at every byte, and count how much they touch. */
#include "state/sample.h"

#include "world/world.h"

static bool load_box(void *value, const void *bytes, size_t size, void *context)
{
    (void)context;
    int32_t number = 0;
    memcpy(&number, bytes, size);
    *(Box *)value = size ? make_box(number) : (Box){0};
    return true;
}

typedef Box Crate;
CVY_COMPONENT(Crate, .copy = copy_box, .destroy = destroy_box, .save = save_box, .load = load_box);

typedef struct Wide {
    _Alignas(128) char bytes[128];
} Wide;
CVY_COMPONENT(Wide);

#define ALL_TYPES CVY_TYPES(CVY_TYPE(Crate))

enum {
    MOST_ENTITIES = 8000,
    RING = 5
};

typedef struct image {
    char *bytes;
    size_t size;
} image;

static void retake_image(cvy_world *world, image *self)
{
    free(self->bytes);
    self->size = cvy_world_save_memory(world, NULL, 0);
    self->bytes = malloc(self->size);
    assert_int_equal(cvy_world_save_memory(world, self->bytes, self->size), self->size);
}

static uint64_t first_hash_of(cvy_world *world)
{
    image saved = {0};
    retake_image(world, &saved);
    cvy_world *fresh = cvy_world_create(&(cvy_world_desc){.workers = 1});
    assert_ok(cvy_world_load_memory(fresh, saved.bytes, saved.size, ALL_TYPES));
    const uint64_t hash = cvy_world_hash(fresh);
    cvy_world_destroy(fresh);
    free(saved.bytes);
    return hash;
}

typedef struct trial {
    fixture *test;
    cvy_world *world;
    uint64_t random;
    cvy_query all, red, blue;
    cvy_entity entities[MOST_ENTITIES];
    size_t count;
    cvy_snapshot *ring[RING];
    image images[RING]; /* of the world when each snapshot was taken */
} trial;

static size_t below(trial *self, size_t bound)
{
    self->random = cvy_mix(self->random + 1);
    return (size_t)(self->random % bound);
}

static void heat_red(cvy_batch *batch)
{
    Heat *heat = cvy_write(batch, Heat);
    for (size_t i = 0; i < batch->count; i++) {
        heat[i].value++;
    }
}

/* Each entity writes only to itself, so batches on different workers share words of dirty bits but no value.
 */
static void scatter_and_command(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        const cvy_entity entity = batch->entities[i];
        const uint64_t luck = cvy_mix(entity + batch->frame) % 600;
        if (luck < 6) {
            cvy_lookup_write(batch, entity, Number)->value++;
        } else if (luck == 6) {
            cvy_defer_set(batch->commands, entity, Mass, {(int)batch->frame});
        } else if (luck == 7) {
            cvy_defer_destroy(batch->commands, entity);
            cvy_defer_spawn(batch->commands, CVY_ZERO(Number), CVY_VALUE(Aim, {batch->entities[0]}));
        } else if (luck == 8) {
            cvy_defer_append(batch->commands, entity, Path, &(int){7}, 1);
        }
    }
}

static cvy_result change_one(trial *self, cvy_entity entity)
{
    cvy_world *world = self->world;
    const int number = (int)below(self, 1000);
    const cvy_entity other = self->entities[below(self, self->count)];
    switch (below(self, 14)) {
    case 0:
        return cvy_set(world, entity, Heat, {number});
    case 1:
        return cvy_set(world, entity, Crate, {make_box(number).number});
    case 2:
        return cvy_append(world, entity, Path, (int[6]){number}, (size_t)number % 7);
    case 3:
        return cvy_has(world, entity, Switch) ? cvy_enable(world, entity, Switch, number % 2) : CVY_OK;
    case 4:
        return number % 2 ? cvy_add(world, entity, Red) : cvy_remove(world, entity, Red);
    case 5:
        return number % 8 ? cvy_remove(world, entity, Crate) : cvy_set(world, entity, Wide, {{(char)number}});
    case 6:
        return number % 4 || !cvy_alive(world, other) || other == entity ||
                       cvy_get_links(world, entity).first_child
                   ? CVY_OK
                   : cvy_set_parent(world, entity, other);
    case 7:
        return cvy_destroy(world, entity);
    default:
        cvy_modify(world, entity, Number)->value += 1 + number;
        return CVY_OK;
    }
}

static void change_some(trial *self)
{
    const size_t count = below(self, 8) ? 1 + below(self, 20) : below(self, 600);
    for (size_t i = 0; i < count && self->count; i++) {
        const cvy_entity entity = self->entities[below(self, self->count)];
        if (cvy_alive(self->world, entity)) {
            assert_ok(change_one(self, entity));
        }
    }
}

static void change_many(trial *self)
{
    cvy_world *world = self->world;
    const size_t count = self->count > 4000 ? 1 : 1 + below(self, below(self, 2) ? 70 : 1500);
    const size_t first = below(self, self->count + 1);
    switch (below(self, 7)) {
    case 0:
        assert_ok(cvy_spawn_many(world, count, NULL, CVY_VALUE(Number, {1}), CVY_ZERO(Switch)));
        break;
    case 1:
        assert_ok(
            cvy_spawn_many(world, count, NULL, CVY_VALUE(Number, {2}), CVY_ZERO(Crate), CVY_ZERO(Path)));
        break;
    case 2:
        assert_ok(cvy_spawn_many(world, count, NULL, CVY_ZERO(Number), CVY_ZERO(Heat), CVY_ZERO(Red)));
        break;
    case 3:
        assert_ok(below(self, 2) ? cvy_add_all(world, self->red, Blue)
                                 : cvy_remove_all(world, self->all, Blue));
        break;
    case 4:
        assert_ok(cvy_destroy_all(world, self->blue));
        break;
    case 5:
        assert_ok(cvy_set_all(world, self->blue, Number, {(int)count}));
        break;
    default:
        for (size_t i = first; i < CVY_MIN(first + 1200, self->count); i++) {
            assert_ok(cvy_alive(world, self->entities[i]) ? cvy_destroy(world, self->entities[i]) : CVY_OK);
        }
    }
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
    self->count = cvy_query_entities(self->world, self->all, self->entities, MOST_ENTITIES);
    const size_t action = below(self, 64);
    const size_t which = below(self, below(self, 8) ? RING - 1 : RING); /* the last one grows old */
    if (action < 22) {
        change_some(self);
    } else if (action < 28) {
        change_many(self);
    } else if (action < 34) {
        assert_steps(self->world);
    } else if (action < 46) {
        take_with_image(self, which);
    } else if (action < 54) {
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
    *self = (trial){.test = test, .world = world, .random = (uint64_t)test->workers};
    self->all = QUERY(world, CVY_WITH(Number));
    self->red = QUERY(world, CVY_WITH(Red));
    self->blue = QUERY(world, CVY_WITH(Blue));
    SYSTEM(world, .each = heat_red, .terms = CVY_TERMS(CVY_WRITE(Heat), CVY_WITH(Red)));
    SYSTEM(world, .each = scatter_and_command, .scatter = true, .grain = 24,
           .terms = CVY_TERMS(CVY_WITH(Number), CVY_LOOKUP_WRITE(Number)));
    assert_ok(cvy_world_set_chaos(world, test->workers == 8));
    for (size_t i = 0; i < RING; i++) {
        self->ring[i] = cvy_snapshot_create(world);
        change_many(self);
        take_with_image(self, i);
    }
    for (long round = wanted ? strtol(wanted, NULL, 10) : 700; round > 0; round--) {
        act(self);
    }
    for (size_t i = 0; i < RING; i++) {
        restore_and_compare(self, i);
        free(self->images[i].bytes);
    }
    free(self);
}

/* Changes a value without telling the world, which shows whether something later looks at its row. */
static void tamper(cvy_world *world, cvy_entity entity, int value)
{
    ((Number *)cvy_get(world, entity, Number))->value = value;
}

WORLD_TEST(a_ring_copies_only_the_rows_that_were_written_or_moved)
{
    const cvy_entity *entities = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Mass));
    cvy_snapshot *ring[3];
    for (size_t i = 0; i < COUNT_OF(ring); i++) {
        ring[i] = cvy_snapshot_create(world);
        assert_ok(cvy_snapshot_take(world, ring[i]));
        assert_ok(cvy_set(world, entities[100 * i], Number, {-1}));
        assert_ok(cvy_destroy(world, entities[100 * i + 50]));
    }
    size_t skipped = 0;
    for (size_t i = 0; i < MANY; i++) {
        if (cvy_alive(world, entities[i])) {
            tamper(world, entities[i], -2);
        }
    }
    assert_ok(cvy_snapshot_restore(world, ring[0]));
    for (size_t i = 0; i < MANY; i++) {
        skipped += cvy_get(world, entities[i], Number)->value == -2;
    }
    /* Three writes, three holes, and the three last rows that filled them. */
    assert_int_equal(MANY - skipped, 9);
}

WORLD_TEST(a_snapshot_older_than_the_write_log_is_still_exact)
{
    const cvy_entity *entities = SPAWN_NUMBERED(world, MANY);
    const uint64_t hash = cvy_world_hash(world);
    cvy_snapshot *old = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, old));
    const size_t bytes = test->memory.live_bytes;
    const size_t capacity = world->store.writes.capacity;
    for (size_t i = 0; i < 3 * capacity; i++) {
        assert_ok(cvy_set(world, entities[i * 7 % MANY], Number, {-1}));
        assert_int_not_equal(cvy_world_hash(world), hash);
        assert_steps(world);
    }
    assert_true(world->store.writes.begin >= 2 * capacity);
    assert_in_range(test->memory.live_bytes, 0, bytes + 4096);
    assert_ok(cvy_snapshot_restore(world, old));
    assert_int_equal(first_hash_of(world), hash);
    assert_int_equal(cvy_world_hash(world), hash);
}

WORLD_TEST(a_second_hash_reads_only_the_blocks_that_were_written)
{
    const cvy_entity *entities = SPAWN_NUMBERED(world, MANY);
    const uint64_t before = cvy_world_hash(world);
    assert_ok(cvy_set(world, entities[70], Number, {-1}));
    const uint64_t after = first_hash_of(world);
    for (size_t i = 0; i < MANY; i++) {
        if (i / CVY_BLOCK_ROWS != 70 / CVY_BLOCK_ROWS) {
            tamper(world, entities[i], -2);
        }
    }
    assert_int_not_equal(after, before);
    assert_int_equal(cvy_world_hash(world), after);
    assert_ok(cvy_world_trim(world));
    assert_int_equal(cvy_world_hash(world), first_hash_of(world));
}

WORLD_TEST(a_hash_sees_writes_through_a_pointer_that_is_still_valid)
{
    const cvy_entity *entities = SPAWN_NUMBERED(world, MANY);
    for (size_t round = 0; round < 3; round++) {
        Number *kept = cvy_modify(world, entities[1500 * round], Number);
        for (size_t i = 0; i < 3; i++) {
            kept->value++;
            cvy_modify(world, entities[200 * i + 100], Number)->value++;
            assert_int_equal(cvy_world_hash(world), first_hash_of(world));
        }
        kept->value++;
        assert_steps(world);
        assert_int_equal(cvy_world_hash(world), first_hash_of(world));
    }
}

typedef struct hash_trail {
    cvy_world *world;
    uint64_t last;
} hash_trail;

static void expect_new_hash(hash_trail *trail)
{
    const uint64_t hash = cvy_world_hash(trail->world);
    CHECK(hash && hash != trail->last);
    trail->last = hash;
}

static void write_between_hashes(cvy_batch *batch)
{
    Number *numbers = cvy_write(batch, Number);
    for (size_t i = 0; i < 3; i++) {
        numbers[i].value++;
        expect_new_hash(batch->context);
    }
    numbers[0].value++;
}

static void hash_in_step(cvy_batch *batch)
{
    expect_new_hash(batch->context);
}

WORLD_TEST(a_hash_within_an_iteration_or_a_step_hides_no_later_write)
{
    hash_trail trail = {.world = world};
    SPAWN_NUMBERED(world, MANY);
    expect_new_hash(&trail);
    assert_ok(cvy_query_each(world, QUERY(world, CVY_WRITE(Number)), write_between_hashes, &trail));
    assert_int_equal(cvy_world_hash(world), first_hash_of(world));
    for (size_t i = 0; i < 2; i++) {
        SYSTEM(world, .each = increment_numbers, .terms = CVY_TERMS(CVY_WRITE(Number)));
        SYSTEM(world, .exclusive = hash_in_step, .context = &trail);
    }
    for (size_t frame = 0; frame < 4; frame++) {
        assert_steps(world);
        assert_int_equal(trail.last, first_hash_of(world));
    }
}

WORLD_TEST(a_saved_form_is_hashed_anew_though_nothing_was_written)
{
    const cvy_entity entity = SPAWN(world, CVY_VALUE(Crate, {make_box(1).number}));
    const uint64_t before = cvy_world_hash(world);
    assert_steps(world);
    *cvy_get(world, entity, Crate)->number = 2;
    assert_int_not_equal(cvy_world_hash(world), before);
    assert_int_equal(cvy_world_hash(world), first_hash_of(world));
}

WORLD_TEST(a_world_that_never_asks_follows_no_rows)
{
    const cvy_entity *entities = SPAWN_NUMBERED(world, MANY);
    assert_ok(cvy_set(world, entities[0], Number, {1}));
    assert_steps(world);
    assert_true(cvy_world_save_memory(world, NULL, 0));
    assert_null(cvy_table_of_entity(&world->store, entities[0])->dirty.bits);
    assert_null(world->store.writes.entries);
    assert_null(world->store.index.fine_epochs.items);
}
