/* A subscriber that knows only what the journal tells it must know where every entity is, by whichever route
 * the world changed. */
#include "change/journal.h"

#include "base/hash.h"
#include "support/scene.h"
#include "world/world.h"

enum {
    IDS = 1 << 16,
    TABLES = 64,
    BULK = 20000 /* enough to be spread over parts */
};

typedef struct mirror {
    cvy_subscriber subscriber;
    cvy_store *store;
    cvy_journal_entry places[IDS]; /* the last entry of each id */
    bool is_taken[TABLES][IDS];
    bool has_rows[TABLES];
    size_t entries, replacements;
    uint64_t digest; /* of the entries, in order */
} mirror;

static void mirror_moves(cvy_subscriber *subscriber, const cvy_journal_entry *entries, size_t count)
{
    mirror *self = CVY_CONTAINER(subscriber, mirror, subscriber);
    for (const cvy_journal_entry *entry = entries; entry < entries + count; entry++) {
        cvy_journal_entry *place = &self->places[(uint32_t)entry->entity];
        CHECK(place->to == entry->from && place->to_row == entry->from_row);
        CHECK(!entry->from || place->entity == entry->entity);
        self->is_taken[entry->from][entry->from_row] = false;
        CHECK(!self->is_taken[entry->to][entry->to_row]);
        self->is_taken[entry->to][entry->to_row] = entry->to != 0;
        *place = *entry;
        self->digest = cvy_hash_word(cvy_hash_word(self->digest, entry->entity), entry->to_row);
    }
    self->entries += count;
}

static void mirror_occupancy(cvy_subscriber *subscriber, const cvy_table *table)
{
    mirror *self = CVY_CONTAINER(subscriber, mirror, subscriber);
    CHECK(self->has_rows[table->id] == !table->count);
    self->has_rows[table->id] = table->count != 0;
}

static void count_replacement(cvy_subscriber *subscriber)
{
    CVY_CONTAINER(subscriber, mirror, subscriber)->replacements++;
}

static mirror *mirror_open(cvy_world *world, uint32_t traits)
{
    mirror *self = calloc(1, sizeof *self);
    assert_non_null(self);
    self->store = &world->store;
    self->subscriber = (cvy_subscriber){.traits = traits,
                                        .moved = mirror_moves,
                                        .filled_or_emptied = mirror_occupancy,
                                        .replaced = count_replacement};
    cvy_journal_subscribe(self->store, &self->subscriber);
    return self;
}

static void mirror_close(mirror *self)
{
    cvy_journal_unsubscribe(self->store, &self->subscriber);
    free(self);
}

static void assert_occupancy_is_mirrored(const mirror *self)
{
    assert_in_range(self->store->tables.count, 1, TABLES);
    for (size_t id = 0; id < self->store->tables.count; id++) {
        assert_int_equal(self->has_rows[id], self->store->tables.items[id]->count != 0);
    }
}

static void assert_mirrored(const mirror *self)
{
    const cvy_index *index = &self->store->index;
    assert_checks_held();
    assert_in_range(index->records.count, 1, IDS);
    for (size_t id = 0; id < index->records.count; id++) {
        assert_int_equal(self->places[id].to, index->records.items[id].table);
        assert_int_equal(self->places[id].to_row, index->records.items[id].row);
    }
    assert_occupancy_is_mirrored(self);
}

static void churn(cvy_batch *batch)
{
    const Number *numbers = cvy_read(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        const cvy_entity entity = batch->entities[i];
        switch (numbers[i].value % 7) {
        case 0:
            cvy_defer_destroy(batch->commands, entity);
            break;
        case 1:
        case 2:
            cvy_defer_set(batch->commands, entity, Heat, {1});
            break;
        case 3:
            cvy_defer_spawn(batch->commands, CVY_VALUE(Number, {numbers[i].value + 1}));
            break;
        case 4:
            cvy_defer_destroy(batch->commands, cvy_defer_spawn(batch->commands, CVY_ZERO(Mass)));
            break;
        default:
            break;
        }
    }
}

static void change_directly(cvy_world *world, const mirror *self)
{
    const cvy_entity first = SPAWN(world, CVY_ZERO(Mass));
    const cvy_entity second = SPAWN(world, CVY_ZERO(Mass));
    const cvy_entity third = SPAWN(world, CVY_ZERO(Mass));
    assert_ok(cvy_add(world, first, Red));
    assert_ok(cvy_set(world, third, Heat, {1}));
    assert_ok(cvy_remove(world, first, Red));
    assert_ok(cvy_append(world, second, Path, (const int[]){1}, 1));
    assert_mirrored(self);
    assert_ok(cvy_set_parent(world, second, first));
    assert_ok(cvy_add(world, second, Handle));
    assert_ok(cvy_add(world, first, cvy_disabled));
    assert_ok(cvy_instantiate(world, first, 600, NULL));
    assert_mirrored(self);
    assert_ok(cvy_destroy(world, first));
    assert_ok(cvy_destroy(world, third));
    assert_ok(cvy_remove(world, second, Handle));
    assert_mirrored(self);
}

static uint64_t digest_of_every_route(int workers)
{
    fixture *test = fixture_open(workers);
    fixture *other = fixture_open(1);
    cvy_world *world = test->world;
    mirror *self = mirror_open(world, CVY_TABLE_SOMEWHERE);
    change_directly(world, self);

    Number *numbers = calloc(BULK, sizeof *numbers);
    assert_non_null(numbers);
    for (int i = 0; i < BULK; i++) {
        numbers[i].value = i / 3;
    }
    assert_ok(cvy_spawn_many(world, BULK, NULL, CVY_ARRAY(Number, numbers)));
    free(numbers);
    assert_mirrored(self);
    const cvy_query numbered = QUERY(world, CVY_READ(Number));
    assert_ok(cvy_add_all(world, numbered, Blue));
    assert_mirrored(self);

    SYSTEM(world, .name = "churn", .terms = CVY_TERMS(CVY_READ(Number)), .each = churn);
    for (int frame = 0; frame < 3; frame++) {
        assert_steps(world);
        assert_mirrored(self);
    }
    assert_ok(cvy_remove_all(world, numbered, Blue));
    assert_mirrored(self);
    assert_ok(cvy_scene_move(other->world, world, QUERY(world, CVY_READ(Heat)), NULL, 0));
    assert_mirrored(self);
    assert_ok(cvy_scene_copy(world, other->world, 0, NULL, 0));
    assert_mirrored(self);
    assert_ok(cvy_destroy_all(world, numbered));
    assert_mirrored(self);

    assert_int_equal(self->replacements, 0);
    const uint64_t digest = self->digest;
    mirror_close(self);
    fixture_close(other);
    fixture_close(test);
    return digest;
}

SINGLE_TEST(the_journal_tells_of_every_move_in_one_order_at_any_worker_count)
{
    const uint64_t digest = digest_of_every_route(1);
    assert_int_equal(digest_of_every_route(2), digest);
    assert_int_equal(digest_of_every_route(8), digest);
}

WORLD_TEST(a_restore_a_load_and_a_trim_say_that_the_rows_were_replaced)
{
    mirror *self = mirror_open(world, 0);
    const cvy_entity entity = SPAWN(world, CVY_ZERO(Mass));
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    assert_ok(cvy_add(world, entity, Red));
    char bytes[4096];
    const size_t size = cvy_world_save_memory(world, bytes, sizeof bytes);
    assert_int_equal(self->replacements, 0);
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_int_equal(self->replacements, 1);
    assert_occupancy_is_mirrored(self);
    assert_ok(cvy_world_load_memory(world, bytes, size, NULL));
    assert_int_equal(self->replacements, 2);
    assert_occupancy_is_mirrored(self);
    assert_ok(cvy_world_trim(world));
    assert_int_equal(self->replacements, 3);
    assert_int_equal(self->entries, 0);
    mirror_close(self);
}

SINGLE_TEST(only_the_tables_that_a_subscriber_watches_are_journalled)
{
    mirror *self = mirror_open(world, CVY_TABLE_CLEANUP);
    assert_ok(cvy_destroy(world, SPAWN_NUMBERED(world, MANY)[0]));
    assert_int_equal(self->entries, 0);
    SPAWN(world, CVY_ZERO(Handle));
    assert_int_equal(self->entries, 1);
    cvy_journal_unsubscribe(self->store, &self->subscriber);
    SPAWN(world, CVY_ZERO(Handle));
    assert_int_equal(self->entries, 1);
    assert_int_equal(self->store->journal.watched_traits, 0);
    free(self);
}
