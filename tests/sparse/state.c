/* Sparse values in hashes, diffs, snapshots, saves and trims. */
#include "sparse/types.h"

#include "save/seal.h"

/* A world that has never been hashed has no sums to reuse. */
static void assert_hash_is_fresh(cvy_world *world)
{
    fixture *copy = fixture_open(1);
    assert_ok(save_and_load(world, copy->world, NULL));
    assert_int_equal(cvy_world_hash(world), cvy_world_hash(copy->world));
    assert_false(cvy_world_diff(world, copy->world, NULL));
    fixture_close(copy);
}

static void increment_poison(cvy_batch *batch)
{
    cvy_write(batch, Poison)->value++;
}

static void increment_poison_by_lookup(cvy_batch *batch)
{
    cvy_lookup_write(batch, *(const cvy_entity *)batch->context, Poison)->value++;
}

enum {
    WAYS = 13
};

/* Changes sparse state in one of the WAYS. The first of the entities has Poison, and the second does not. */
static void change_somehow(cvy_world *world, const cvy_entity *e, int way)
{
    cvy_commands *commands = cvy_commands_create(world);
    const cvy_query poisoned = QUERY(world, CVY_WRITE(Poison));
    const cvy_entity_job_desc by_lookup = {.terms = CVY_TERMS(CVY_WITH(Poison), CVY_LOOKUP_WRITE(Poison)),
                                           .each = increment_poison_by_lookup,
                                           .context = (void *)e};
    /* clang-format off */
    switch (way) {
    case 0: assert_ok(cvy_set(world, e[0], Poison, {100})); break;
    case 1: cvy_modify(world, e[0], Poison)->value++; break;
    case 2: assert_ok(cvy_add(world, e[1], Poison)); break;
    case 3: assert_ok(cvy_add(world, e[1], Stunned)); break;
    case 4: assert_ok(cvy_append(world, e[0], Trail, digits, 9)); break;
    case 5: assert_ok(cvy_append(world, e[0], Trail, digits, 1)); break;
    case 6: assert_ok(cvy_set_all(world, poisoned, Poison, {200})); break;
    case 7: assert_ok(cvy_defer_set(commands, e[0], Poison, {300})); break;
    case 8: assert_ok(cvy_query_each(world, poisoned, increment_poison, NULL)); break;
    case 9: assert_ok(cvy_entity_job_run(world, &by_lookup)); break;
    case 10: assert_ok(cvy_instantiate(world, e[0], 2, NULL)); break;
    case 11: assert_ok(cvy_remove(world, e[0], Poison)); break;
    default: assert_ok(cvy_defer_destroy(commands, e[0])); break;
    }
    /* clang-format on */
    assert_applies(world, commands);
    cvy_commands_destroy(commands);
}

WORLD_TEST(the_hash_follows_every_way_of_changing_a_sparse_value)
{
    const cvy_entity e[] = {SPAWN(world, CVY_ZERO(Poison)), SPAWN(world, CVY_ZERO(Red))};
    for (int way = 0; way < WAYS; way++) {
        const uint64_t before = cvy_world_hash(world);
        assert_int_equal(cvy_world_hash(world), before);
        change_somehow(world, e, way);
        assert_int_not_equal(cvy_world_hash(world), before);
        assert_hash_is_fresh(world);
    }
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Poison)), .each = increment_poison);
    assert_steps(world);
    assert_hash_is_fresh(world);
}

WORLD_TEST(a_write_through_a_pointer_that_outlasts_a_hash_is_in_the_next_hash)
{
    Poison *poison = cvy_modify(world, SPAWN(world, CVY_ZERO(Poison)), Poison);
    cvy_world_hash(world);
    poison->value = 1;
    assert_hash_is_fresh(world);
}

WORLD_TEST(the_hash_and_the_saved_bytes_ignore_the_order_in_which_holders_came)
{
    fixture *other = fixture_open(1);
    SPAWN_NUMBERED(other->world, 600);
    const cvy_entity *e = SPAWN_NUMBERED(world, 600);
    const uint64_t bare = cvy_world_hash(world);
    assert_ok(cvy_add(world, e[0], Bleed));
    assert_ok(cvy_remove(world, e[0], Bleed));
    assert_int_equal(cvy_world_hash(world), bare);
    for (int i = 0; i < 600; i++) {
        assert_ok(cvy_set(world, e[i], Poison, {i}));
        assert_ok(cvy_set(other->world, e[599 - i], Poison, {599 - i}));
    }
    assert_int_equal(cvy_world_hash(world), cvy_world_hash(other->world));
    assert_int_equal(cvy_component_hash(world, Poison), cvy_component_hash(other->world, Poison));
    static char ours[1 << 16], theirs[1 << 16];
    assert_in_range(cvy_world_save_memory(world, ours, sizeof ours), 1, sizeof ours);
    assert_in_range(cvy_world_save_memory(other->world, theirs, sizeof theirs), 1, sizeof theirs);
    assert_memory_equal(ours, theirs, sizeof ours);

    assert_ok(cvy_set(world, e[0], Poison, {1}));
    assert_ok(cvy_set(world, e[1], Poison, {0}));
    assert_int_not_equal(cvy_component_hash(world, Poison), cvy_component_hash(other->world, Poison));
    fixture_close(other);
}

WORLD_TEST(a_transient_sparse_type_counts_only_by_who_has_it_and_loads_as_zero)
{
    const cvy_entity entity = SPAWN(world, CVY_ZERO(Red));
    const uint64_t without = cvy_world_hash(world);
    assert_ok(cvy_set(world, entity, Memo, {1}));
    const uint64_t with = cvy_world_hash(world);
    cvy_snapshot *snapshot = snapshot_of(world);
    assert_ok(cvy_set(world, entity, Memo, {2}));
    assert_true(with != without && cvy_world_hash(world) == with);
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_value(world, entity, Memo, 1);
    assert_ok(save_and_load(world, world, NULL));
    assert_value(world, entity, Memo, 0);
    assert_int_equal(cvy_world_hash(world), with);
}

WORLD_TEST(a_diff_names_the_lowest_entity_whose_sparse_value_differs)
{
    fixture *other = fixture_open(1);
    SPAWN_NUMBERED(other->world, 4, CVY_TYPE(Chase));
    const cvy_entity *e = SPAWN_NUMBERED(world, 4, CVY_TYPE(Chase));
    cvy_difference found;
    assert_ok(cvy_add(world, e[0], Selected));
    assert_false(cvy_world_diff(world, other->world, &found));

    assert_ok(cvy_set(world, e[2], Chase, {e[0]}));
    assert_ok(cvy_add(world, e[3], Bleed));
    assert_true(cvy_world_diff(world, other->world, &found));
    assert_int_equal(found.entity, e[2]);
    assert_string_equal(found.component, "Chase");
    assert_string_equal(found.field, "target");

    assert_ok(cvy_add(other->world, e[1], Stunned));
    assert_true(cvy_world_diff(world, other->world, &found));
    assert_int_equal(found.entity, e[1]);
    assert_string_equal(found.component, "Stunned");
    assert_null(found.field);
    assert_non_null(strstr(found.message, "absent"));
    fixture_close(other);
}

WORLD_TEST(snapshots_bring_back_sparse_values_in_any_order_and_across_trims)
{
    const cvy_entity e[] = {SPAWN(world, CVY_ZERO(Poison)), SPAWN_NUMBERED(world, 600)[599]};
    cvy_snapshot *snapshots[WAYS + 1];
    uint64_t hashes[WAYS + 1];
    for (int way = 0; way <= WAYS; way++) {
        snapshots[way] = snapshot_of(world);
        hashes[way] = cvy_world_hash(world);
        if (way < WAYS) {
            change_somehow(world, e, way);
        }
    }
    for (int turn = 0; turn < 3 * WAYS; turn++) {
        const int way = turn * 5 % (WAYS + 1);
        assert_ok(cvy_snapshot_restore(world, snapshots[way]));
        assert_ok(cvy_world_validate(world));
        assert_int_equal(cvy_world_hash(world), hashes[way]);
        assert_hash_is_fresh(world);
        assert_ok(turn % 3 ? CVY_OK : cvy_world_trim(world));
        if (turn % 4 == 0 && way < WAYS) {
            change_somehow(world, e, way);
            assert_ok(cvy_snapshot_take(world, snapshots[way + 1]));
            assert_int_equal(cvy_world_hash(world), hashes[way + 1]);
        }
    }
}

WORLD_TEST(a_snapshot_copies_sparse_values_with_their_hooks_and_only_when_they_changed)
{
    ledger_open();
    const cvy_entity entity = SPAWN(world, CVY_VALUE(Loan, {1}));
    cvy_snapshot *snapshot = snapshot_of(world);
    assert_ok(cvy_add(world, entity, Stunned));
    assert_ok(cvy_snapshot_take(world, snapshot));
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_int_equal(ledger.copies, 1);
    SPAWN(world, CVY_VALUE(Loan, {2}));
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_destroyed(1, 2);

    assert_ok(cvy_set(world, entity, Deed, {3}));
    assert_fails(test, cvy_snapshot_take(world, snapshot), CVY_ERROR_TYPE, "Deed");
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_false(cvy_has(world, entity, Deed));
    assert_ok(cvy_snapshot_take(world, snapshot));
    fixture_destroy_world(test);
    assert_int_equal(ledger.destroys, 3 + ledger.copies);
}

WORLD_TEST(a_restore_and_a_load_keep_what_counts_as_changed)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, 2 * CVY_CHUNK_ROWS, CVY_TYPE(Poison));
    atomic_size_t rows = 0;
    SYSTEM(world, .name = "watch", .terms = CVY_TERMS(CVY_READ(Poison, CVY_CHANGED)), .each = count_rows,
           .context = &rows);
    assert_steps(world);
    assert_ok(cvy_set(world, e[0], Poison, {1}));
    cvy_snapshot *snapshot = snapshot_of(world);
    for (int turn = 0; turn < 3; turn++) {
        assert_ok(turn == 2 ? save_and_load(world, world, NULL) : CVY_OK);
        take(&rows);
        assert_steps(world);
        assert_steps(world);
        assert_int_equal(take(&rows), CVY_CHUNK_ROWS);
        assert_ok(cvy_set(world, e[CVY_CHUNK_ROWS], Poison, {1}));
        assert_ok(cvy_snapshot_restore(world, snapshot));
    }
}

WORLD_TEST(a_load_replaces_sparse_values_and_an_earlier_snapshot_brings_them_back)
{
    fixture *source = fixture_open(1);
    const cvy_entity *e = SPAWN_NUMBERED(source->world, 2000, CVY_TYPE(Stunned));
    assert_ok(cvy_set(source->world, e[1999], Poison, {5}));
    assert_ok(cvy_append(source->world, e[700], Trail, digits, 9));
    const cvy_query stunned = QUERY(source->world, CVY_WITH(Stunned), CVY_WITHOUT(Poison));

    const cvy_entity old = SPAWN(world, CVY_VALUE(Poison, {1}), CVY_VALUE(Bleed, {2}));
    const uint64_t hash = cvy_world_hash(world);
    cvy_snapshot *snapshot = snapshot_of(world);
    assert_ok(save_and_load(source->world, world, NULL));
    assert_int_equal(cvy_world_hash(world), cvy_world_hash(source->world));
    assert_int_equal(cvy_query_count(world, stunned), 1999);
    assert_value(world, e[1999], Poison, 5);
    assert_digits(world, e[700], Trail, 9);
    assert_int_equal(MATCHES(world, CVY_WITH(Bleed)), 0);

    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_int_equal(cvy_world_hash(world), hash);
    assert_value(world, old, Bleed, 2);
    assert_int_equal(MATCHES(world, CVY_WITH(Stunned)), 0);
    fixture_close(source);
}

WORLD_TEST(sparse_types_that_the_program_has_never_met_load_and_go_with_their_entities)
{
    fixture *source = fixture_open(1);
    const cvy_entity entity = SPAWN(source->world, CVY_VALUE(Trail, CVY_ITEMS(digits, 9)), CVY_ZERO(Stunned));
    assert_ok(save_and_load(source->world, world, NULL));
    assert_hash_is_fresh(world);
    assert_ok(cvy_destroy(world, entity));
    assert_false(cvy_has(world, SPAWN(world, CVY_ZERO(Red)), Stunned));
    fixture_close(source);
}

static size_t save_id(const void *value, void *bytes, size_t capacity, void *context)
{
    (void)context;
    if (capacity >= sizeof(int)) {
        memcpy(bytes, value, sizeof(int));
    }
    return sizeof(int);
}

static bool load_id(void *value, const void *bytes, size_t size, void *context)
{
    (void)context;
    if (size == sizeof(int)) {
        ((Owner *)value)->id = *(const unsigned char *)bytes + 100;
    }
    return size == sizeof(int);
}

typedef Owner Permit;
CVY_COMPONENT(Permit, .kind = CVY_SPARSE, .destroy = ledger_destroy, .save = save_id, .load = load_id,
              .context = &ledger);

WORLD_TEST(sparse_values_are_saved_and_loaded_through_their_hooks)
{
    ledger_open();
    const cvy_entity entity = SPAWN(world, CVY_VALUE(Permit, {1}));
    fixture *other = fixture_open(1);
    assert_fails(other, save_and_load(world, other->world, NULL), CVY_ERROR_TYPE, "Permit");
    assert_ok(save_and_load(world, other->world, CVY_TYPES(CVY_TYPE(Permit))));
    assert_int_equal(cvy_get(other->world, entity, Permit)->id, 101);
    assert_ok(save_and_load(other->world, world, NULL));
    assert_destroyed(1);
    fixture_close(other);
    assert_destroyed(1, 101);

    assert_ok(cvy_set(world, entity, Deed, {2}));
    assert_refused(test, cvy_world_save_memory(world, NULL, 0), CVY_ERROR_TYPE, "Deed");
}

SINGLE_TEST(a_newer_program_migrates_the_fields_of_a_sparse_type)
{
    typedef struct {
        int32_t speed;
        cvy_entity target;
    } NewChase;
    const cvy_type newer = {
        .name = "Chase",
        .kind = CVY_SPARSE,
        .size = sizeof(NewChase),
        .alignment = _Alignof(NewChase),
        .fields = CVY_FIELDS(CVY_FIELD(NewChase, speed, CVY_I32), CVY_ENTITY_FIELD(NewChase, target))};
    fixture *source = fixture_open(1);
    const cvy_entity prey = SPAWN(source->world, CVY_ZERO(Chase));
    const cvy_entity hunter = SPAWN(source->world, CVY_VALUE(Chase, {prey}));
    assert_ok(save_and_load(source->world, world, CVY_TYPES(&newer)));
    const NewChase *chase = cvy_get_type(world, hunter, &newer);
    assert_true(chase && chase->speed == 0 && chase->target == prey);
    fixture_close(source);
}

SINGLE_TEST(a_file_loads_where_a_type_has_become_or_ceased_to_be_sparse_and_warns_if_it_is_local)
{
    const uint32_t kinds[][2] = {{0, CVY_SPARSE}, {CVY_SPARSE, 0}, {0, CVY_LOCAL}, {CVY_SPARSE, CVY_LOCAL}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const cvy_type before = {.name = "Mood", .kind = kinds[i][0], .size = 4, .alignment = 4};
        const cvy_type after = {.name = "Mood", .kind = kinds[i][1], .size = 4, .alignment = 4};
        fixture *source = fixture_open(1), *target = fixture_open(1);
        const cvy_entity entity =
            made(cvy_spawn_values(source->world, &(cvy_value){.type = &before, .data = &(int32_t){7}}, 1));
        assert_ok(save_and_load(source->world, target->world, CVY_TYPES(&after)));
        assert_true(cvy_alive(target->world, entity));
        const int32_t *mood = cvy_get_type(target->world, entity, &after);
        if (after.kind == CVY_LOCAL) {
            assert_null(mood);
            assert_error(target, CVY_WARNING, "Mood", "local");
        } else {
            assert_true(mood && *mood == 7);
        }
        fixture_close(source);
        fixture_close(target);
    }
}

static char *find_bytes(char *bytes, size_t size, const char *text)
{
    size_t at = 0;
    while (memcmp(bytes + at, text, strlen(text)) != 0) {
        assert_true(++at + strlen(text) < size);
    }
    return bytes + at;
}

SINGLE_TEST(a_damaged_sparse_section_is_refused_and_changes_nothing)
{
    enum {
        KEY = 12,
        COUNT = KEY + 8,
        FIRST = COUNT + 4,
        SECOND = FIRST + 4 + 8 + sizeof(Poison)
    };
    const cvy_entity *e = SPAWN_NUMBERED(world, 4, CVY_TYPE(Poison));
    assert_ok(cvy_add(world, e[2], Handle));
    assert_ok(cvy_destroy_many(world, e + 2, 2));
    const uint64_t hash = cvy_world_hash(world);
    const struct {
        const char *after;
        size_t at, size;
        uint64_t value;
        const char *word;
    } damages[] = {
        {"SPRS", KEY, 8, cvy_type_key("Number"), "not sparse"},
        {"SPRS", KEY, 8, cvy_type_key("Nothing"), "type"},
        {"SPRS", COUNT, 4, 3, "short"},
        {"SPRS", COUNT, 4, UINT32_MAX, "short"},
        {"SPRS", SECOND, 4, cvy_entity_index(e[0]), "twice"},
        {"SPRS", SECOND, 4, cvy_entity_index(e[2]), "not alive"},
        {"SPRS", SECOND, 4, cvy_entity_index(e[3]), "not alive"},
        {"SPRS", SECOND, 4, UINT32_MAX, "not alive"},
        {"SPRS", FIRST + 4, 8, 1000, "future"},
        {"Poison", 6, 4, 0, "load"},
        {"Poison", 6, 4, CVY_LOCAL, "local"},
        {"Number", 6, 4, CVY_SPARSE, "load"},
    };
    for (size_t i = 0; i < COUNT_OF(damages); i++) {
        char bytes[4096];
        const size_t size = cvy_world_save_memory(world, bytes, sizeof bytes);
        assert_in_range(size, 1, sizeof bytes);
        memcpy(find_bytes(bytes, size, damages[i].after) + damages[i].at, &damages[i].value, damages[i].size);
        seal(bytes, size);
        fixture *fresh = fixture_open(1);
        assert_fails(fresh, cvy_world_load_memory(fresh->world, bytes, size, NULL), CVY_ERROR_FORMAT,
                     damages[i].word);
        fixture_close(fresh);
        const cvy_result result = cvy_world_load_memory(world, bytes, size, NULL);
        assert_error(test, result, "cannot load");
        assert_int_equal(cvy_world_hash(world), hash);
    }
}

WORLD_TEST(a_trim_gives_back_the_memory_of_values_that_are_gone)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, 4 * MANY);
    const cvy_query all = QUERY(world, CVY_WITH(Number));
    assert_ok(cvy_set(world, e[MANY], Trail, CVY_ITEMS(digits, 2)));
    assert_ok(cvy_world_trim(world));
    const size_t before = test->memory.live_bytes;
    assert_ok(cvy_set_all(world, all, Trail, CVY_ITEMS(digits, 9)));
    cvy_modify(world, e[MANY], Trail)->count = 2;
    for (size_t i = 0; i < 4 * MANY; i++) {
        assert_ok(i == MANY ? CVY_OK : cvy_remove(world, e[i], Trail));
    }
    assert_ok(cvy_world_trim(world));
    assert_in_range(test->memory.live_bytes, 0, before + 1024);
    assert_digits(world, e[MANY], Trail, 2);
    assert_ok(cvy_add(world, e[4 * MANY - 1], Trail));
}
