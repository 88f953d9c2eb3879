/* Defines a kind of state that the library has never heard of, and takes it through every public operation on
 * state. The kind is a list of scores, each at most HIGHEST_SCORE. */
#include "state/diff.h"
#include "state/save/decoder.h"
#include "state/save/encoder.h"
#include "state/snapshot.h"
#include "state/validate.h"
#include "support/suite.h"
#include "world/world.h"

enum {
    HIGHEST_SCORE = 100,
    MOST_SAVED_BYTES = 4096
};

typedef CVY_VECTOR(uint32_t) scores;

static bool refuses_to_install;

static uint64_t hash_scores(cvy_state *state, cvy_hasher *hasher)
{
    (void)hasher;
    const scores *self = state->data;
    uint64_t sum = 0;
    for (size_t i = 0; i < self->count; i++) {
        sum += cvy_summand_of_word(cvy_type_key("scores"), i, self->items[i]);
    }
    return sum;
}

static bool scores_differ(cvy_state *const sides[2], cvy_comparison *comparison)
{
    const scores *first = sides[0]->data;
    const scores *second = sides[1]->data;
    for (size_t i = 0; i < CVY_MAX(first->count, second->count); i++) {
        if (i >= CVY_MIN(first->count, second->count) || first->items[i] != second->items[i]) {
            return cvy_diff_say(comparison->out, "score %zu differs", i);
        }
    }
    return false;
}

static bool validate_scores(const cvy_state *state, cvy_flaw *flaw)
{
    const scores *self = state->data;
    for (size_t i = 0; i < self->count; i++) {
        if (self->items[i] > HIGHEST_SCORE) {
            return cvy_flaw_found(flaw, "score %zu is too high", i);
        }
    }
    return true;
}

static cvy_result plan_scores(cvy_state *state, void *copy, const cvy_mirror *mirror)
{
    scores *to = cvy_mirror_to(mirror, state->data, copy);
    const scores *from = cvy_mirror_from(mirror, state->data, copy);
    if (!CVY_RESERVE(&state->store->context.allocator, to, from->count)) {
        return cvy_fail_memory(&state->store->context, "copying scores");
    }
    return cvy_mirror_add_bytes(mirror, to->items, from->items, from->count * sizeof(uint32_t));
}

static void commit_scores(cvy_state *state, void *copy, const cvy_mirror *mirror)
{
    scores *to = cvy_mirror_to(mirror, state->data, copy);
    const scores *from = cvy_mirror_from(mirror, state->data, copy);
    to->count = from->count;
}

static void release_scores(cvy_state *state, void *data)
{
    CVY_FREE(&state->store->context.allocator, (scores *)data);
}

static void encode_scores(const cvy_state *state, cvy_encoder *encoder)
{
    const scores *self = state->data;
    for (size_t i = 0; i < self->count; i++) {
        cvy_section_begin(encoder);
        cvy_encode_u32(encoder, self->items[i]);
        cvy_section_end(encoder);
    }
}

static void decode_score(cvy_state *loaded, cvy_decoder *decoder)
{
    scores *self = loaded->data;
    cvy_decode_allocated(decoder, CVY_PUSH(&loaded->store->context.allocator, self, cvy_decode_u32(decoder)));
}

static cvy_result prepare_scores(cvy_state *live, cvy_state *loaded)
{
    (void)loaded;
    return refuses_to_install ? cvy_fail_memory(&live->store->context, "installing scores") : CVY_OK;
}

static void install_scores(cvy_state *live, cvy_state *loaded)
{
    CVY_EXCHANGE(scores, *(scores *)live->data, *(scores *)loaded->data);
}

static void trim_scores(cvy_state *state)
{
    if (!((scores *)state->data)->count) {
        release_scores(state, state->data);
    }
}

static const cvy_state_kind scores_kind = {
    .name = "score",
    .size = sizeof(scores),
    .hash = hash_scores,
    .diff = scores_differ,
    .validate = validate_scores,
    .copy_size = sizeof(scores),
    .plan_copy = plan_scores,
    .commit_copy = commit_scores,
    .release_copy = release_scores,
    .tag = "SCOR",
    .encode = encode_scores,
    .decode = decode_score,
    .prepare_install = prepare_scores,
    .install = install_scores,
    .trim = trim_scores,
    .release = release_scores,
};

typedef struct Mass {
    int32_t grams;
} Mass;
CVY_COMPONENT(Mass);

/* Gives a new world the kind, with `count` scores: 10, 20 and so on. */
static scores *add_scores(cvy_world *world, uint32_t count)
{
    assert_ok(cvy_states_add(&world->store, &scores_kind, NULL));
    scores *self = cvy_state_of(&world->store, &scores_kind)->data;
    for (uint32_t i = 1; i <= count; i++) {
        assert_true(CVY_PUSH(&world->store.context.allocator, self, 10 * i));
    }
    return self;
}

typedef struct saved_world {
    char bytes[MOST_SAVED_BYTES];
    size_t size;
} saved_world;

static saved_world save(cvy_world *world)
{
    saved_world saved = {0};
    saved.size = cvy_world_save_memory(world, saved.bytes, sizeof saved.bytes);
    assert_in_range(saved.size, 1, sizeof saved.bytes);
    return saved;
}

SINGLE_TEST(an_unused_kind_changes_neither_the_hash_nor_the_saved_bytes)
{
    const uint64_t hash = cvy_world_hash(world);
    const saved_world before = save(world);
    add_scores(world, 0);
    const saved_world after = save(world);
    assert_int_equal(cvy_world_hash(world), hash);
    assert_int_equal(after.size, before.size);
    assert_memory_equal(after.bytes, before.bytes, before.size);
}

SINGLE_TEST(a_new_kind_is_hashed_and_compared)
{
    fixture *other = fixture_open(1);
    add_scores(world, 3);
    scores *theirs = add_scores(other->world, 3);
    assert_int_equal(cvy_world_hash(world), cvy_world_hash(other->world));
    assert_false(cvy_world_diff(world, other->world, NULL));

    theirs->items[1]++;
    cvy_difference difference;
    assert_int_not_equal(cvy_world_hash(world), cvy_world_hash(other->world));
    assert_true(cvy_world_diff(world, other->world, &difference));
    assert_string_equal(difference.message, "score 1 differs");
    fixture_close(other);
}

SINGLE_TEST(a_new_kind_is_validated_in_a_world_and_in_a_file)
{
    scores *self = add_scores(world, 3);
    self->items[2] = HIGHEST_SCORE + 1;
    assert_fails(test, cvy_world_validate(world), CVY_ERROR_FORMAT, "score 2 is too high");
    const saved_world saved = save(world);
    self->items[2] = 1;
    assert_fails(test, cvy_world_load_memory(world, saved.bytes, saved.size, NULL), CVY_ERROR_FORMAT,
                 "score 2 is too high");
    assert_int_equal(self->items[2], 1);
}

WORLD_TEST(a_new_kind_is_restored_even_after_a_trim)
{
    scores *self = add_scores(world, 3);
    const uint64_t hash = cvy_world_hash(world);
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    self->count = 0;
    assert_ok(cvy_world_trim(world));
    assert_null(self->items);
    assert_ok(cvy_snapshot_take(world, cvy_snapshot_create(world))); /* so that only the scores lack memory */

    const uint64_t empty = cvy_world_hash(world);
    counting_allocator_fail_from(&test->memory, 1);
    assert_fails(test, cvy_snapshot_restore(world, snapshot), CVY_ERROR_MEMORY, "copying scores");
    counting_allocator_fail_from(&test->memory, 0);
    assert_int_equal(cvy_world_hash(world), empty);

    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_int_equal(self->count, 3);
    assert_int_equal(cvy_world_hash(world), hash);
}

SINGLE_TEST(a_new_kind_is_saved_and_loaded)
{
    fixture *other = fixture_open(1);
    add_scores(world, 3);
    const saved_world saved = save(world);
    assert_fails(other, cvy_world_load_memory(other->world, saved.bytes, saved.size, NULL), CVY_ERROR_FORMAT,
                 "newer version");

    const scores *theirs = add_scores(other->world, 5);
    assert_ok(cvy_world_load_memory(other->world, saved.bytes, saved.size, NULL));
    assert_int_equal(theirs->count, 3);
    assert_false(cvy_world_diff(world, other->world, NULL));
    fixture_close(other);
}

SINGLE_TEST(a_kind_that_cannot_be_installed_undoes_the_kinds_before_it)
{
    fixture *other = fixture_open(1);
    add_scores(other->world, 3);
    assert_true(cvy_spawn(other->world, CVY_ZERO(Mass)));
    assert_ok(cvy_set_resource_type(other->world, CVY_TYPE(Mass), NULL));
    const saved_world saved = save(other->world);
    fixture_close(other);

    add_scores(world, 1);
    const uint64_t hash = cvy_world_hash(world);
    const size_t tables = world->store.tables.count;
    refuses_to_install = true;
    assert_fails(test, cvy_world_load_memory(world, saved.bytes, saved.size, NULL), CVY_ERROR_MEMORY,
                 "installing scores");
    refuses_to_install = false;
    assert_int_equal(cvy_world_hash(world), hash);
    assert_int_equal(world->store.tables.count, tables);
    assert_null(cvy_component_find(&world->store.types, CVY_TYPE(Mass)->key));
}
