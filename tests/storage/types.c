/* A type's identity, and values of unusual size and alignment. */
#include "support/scene.h"
#include "world/world.h"

typedef struct {
    unsigned char bytes[25600];
} Huge;
CVY_COMPONENT(Huge);

typedef struct {
    _Alignas(32) int value;
} Aligned32;
typedef struct {
    _Alignas(64) int value;
} Aligned64;
typedef struct {
    _Alignas(128) int value;
} Aligned128;

static void check_aligned(void *value, void *context)
{
    (void)context;
    CHECK((uintptr_t)value % 128 == 0);
}

CVY_COMPONENT(Aligned32);
CVY_COMPONENT(Aligned64);
CVY_COMPONENT(Aligned128, .destroy = check_aligned);
CVY_BUFFER(AlignedItems, Aligned128, 1);

typedef struct {
    char letter;
    double number;
    short tail;
} Padded;
CVY_COMPONENT(Padded,
              .fields = CVY_FIELDS(CVY_FIELD(Padded, letter, CVY_CHAR), CVY_FIELD(Padded, number, CVY_F64),
                                   CVY_FIELD(Padded, tail, CVY_I16)));

CVY_TAG(ANameThatIsExactlyFortyEightCharactersLong_____x);
CVY_TAG(ANameThatIsExactlyFortyEightCharactersLong_____xy);
CVY_TAG(ANameThatIsExactlyFortyEightCharactersLong_____xz);

static cvy_type describe_int(const char *name)
{
    return (cvy_type){
        .descriptor_size = sizeof(cvy_type), .name = name, .size = sizeof(int), .alignment = _Alignof(int)};
}

SINGLE_TEST(a_descriptor_built_at_run_time_names_the_same_type)
{
    const cvy_entity e = SPAWN(world, CVY_VALUE(Mass, {5}));
    cvy_type mass = describe_int("Mass");
    assert_ptr_equal(cvy_get_type(world, e, &mass), cvy_get(world, e, Mass));
    mass.key = cvy_type_key("Mass");
    assert_int_equal(mass.key, CVY_TYPE(Mass)->key);
    assert_ok(cvy_set_type(world, e, &mass, &(int){6}));
    assert_value(world, e, Mass, 6);
}

SINGLE_TEST(long_names_differ_in_their_last_letter)
{
    const cvy_entity e = SPAWN(world, CVY_ZERO(ANameThatIsExactlyFortyEightCharactersLong_____xy));
    assert_true(cvy_has(world, e, ANameThatIsExactlyFortyEightCharactersLong_____xy));
    assert_false(cvy_has(world, e, ANameThatIsExactlyFortyEightCharactersLong_____xz));
    assert_false(cvy_has(world, e, ANameThatIsExactlyFortyEightCharactersLong_____x));
    const cvy_type *longest_folded = CVY_TYPE(ANameThatIsExactlyFortyEightCharactersLong_____x);
    assert_int_equal(longest_folded->key, cvy_type_key(longest_folded->name));
}

SINGLE_TEST(descriptors_from_many_source_files_are_each_compared_once)
{
    const cvy_entity e = SPAWN(world, CVY_ZERO(Aim));
    cvy_fields fields[40];
    cvy_type types[COUNT_OF(fields)];
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        fields[i] = *CVY_TYPE(Aim)->fields;
        types[i] = *CVY_TYPE(Aim);
        types[i].fields = &fields[i];
        assert_ok(cvy_set_type(world, e, &types[i], &e));
    }
    const cvy_component *component = cvy_component_find(&world->store.types, CVY_TYPE(Aim)->key);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        assert_true(cvy_component_recognises(component, &types[i]));
    }
    types[0].fields = NULL;
    assert_fails(test, cvy_set_type(world, e, &types[0], &e), CVY_ERROR_TYPE, "Aim", "fields");
}

SINGLE_TEST(a_spawn_notices_that_its_descriptor_has_changed_in_place)
{
    cvy_type type = *CVY_TYPE(Number);
    const cvy_value value = {.type = &type};
    for (int i = 0; i < 2; i++) {
        made(cvy_spawn_values(world, &value, 1));
    }
    type.kind = CVY_TRANSIENT;
    assert_refused(test, cvy_spawn_values(world, &value, 1), CVY_ERROR_TYPE, "Number", "kind");
    type = *CVY_TYPE(Mass);
    for (int i = 0; i < 3; i++) {
        const cvy_entity e = made(cvy_spawn_values(world, &value, 1));
        assert_true(cvy_has(world, e, Mass) && !cvy_has(world, e, Number));
    }
}

SINGLE_TEST(the_world_keeps_its_own_copy_of_a_type)
{
    char *name = strdup("Plugin"), *field_name = strdup("target");
    cvy_field *field = malloc(sizeof *field);
    cvy_type *type = malloc(sizeof *type);
    *field = (cvy_field){field_name, CVY_ENTITY, 0, 1, 0};
    *type = *CVY_TYPE(Aim);
    type->name = name;
    type->key = 0;
    type->fields = &(cvy_fields){field, 1};
    const cvy_entity prefab = SPAWN(world);
    assert_ok(cvy_set_type(world, prefab, type, &prefab));
    const uint64_t hash = cvy_world_hash(world);

    memset(name, 'x', 6);
    memset(field_name, 'x', 6);
    memset(field, 0xff, sizeof *field);
    memset(type, 0xff, sizeof *type);
    assert_int_equal(cvy_world_hash(world), hash);
    free(name);
    free(field_name);
    free(field);
    free(type);

    cvy_type again = *CVY_TYPE(Aim);
    again.name = "Plugin";
    again.key = 0;
    cvy_entity copy;
    assert_ok(cvy_instantiate(world, prefab, 1, &copy));
    assert_int_equal(((const Aim *)cvy_get_type(world, copy, &again))->target, copy);
}

SINGLE_TEST(a_descriptor_address_can_be_reused_for_another_type)
{
    cvy_type type = describe_int("First");
    const cvy_entity e = SPAWN(world);
    assert_ok(cvy_set_type(world, e, &type, &(int){1}));
    type = describe_int("Second");
    assert_false(cvy_has_type(world, e, &type));
    assert_ok(cvy_set_type(world, e, &type, &(int){2}));
    type = describe_int("First");
    assert_int_equal(*(const int *)cvy_get_type(world, e, &type), 1);
}

SINGLE_TEST(the_same_name_with_another_shape_is_an_error)
{
    const cvy_entity e = SPAWN(world, CVY_ZERO(Aim));
    const cvy_entity bare = SPAWN(world);
    const uint64_t hash = cvy_world_hash(world);
    cvy_type others[] = {*CVY_TYPE(Aim), *CVY_TYPE(Aim), *CVY_TYPE(Aim), *CVY_TYPE(Aim)};
    others[0].size = 16;
    others[1].alignment /= 2;
    others[2].fields = CVY_FIELDS(CVY_FIELD(Aim, target, CVY_U64));
    others[3].kind = CVY_CLEANUP;
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        const cvy_type *other = &others[i];
        assert_fails(test, cvy_set_type(world, e, other, NULL), CVY_ERROR_TYPE, "Aim");
        assert_fails(test, cvy_add_type(world, bare, other), CVY_ERROR_TYPE, "Aim");
        assert_refused(test, cvy_spawn_values(world, &(cvy_value){.type = other}, 1), CVY_ERROR_TYPE, "Aim");
        assert_refused(test, cvy_query_create(world, CVY_TERMS({other, CVY_ACCESS_READ, 0, 0})),
                       CVY_ERROR_TYPE, "Aim");
    }
    assert_refused(test, cvy_get_type(world, e, &others[0]), CVY_ERROR_TYPE, "Aim");
    assert_int_equal(cvy_world_hash(world), hash);
}

SINGLE_TEST(worlds_that_meet_types_in_different_orders_hash_alike)
{
    fixture *twin = fixture_open(1);
    QUERY(world, CVY_READ(Number), CVY_READ(Mass), CVY_READ(Heat), CVY_WITH(Red));
    QUERY(twin->world, CVY_WITH(Blue), CVY_WITH(Red), CVY_READ(Heat), CVY_READ(Mass));
    cvy_world *worlds[] = {world, twin->world};
    cvy_entity rows[2][4];
    for (size_t w = 0; w < 2; w++) {
        SPAWN(worlds[w], CVY_VALUE(Number, {1}), CVY_VALUE(Heat, {2}));
        SPAWN(worlds[w], CVY_VALUE(Mass, {3}), CVY_ZERO(Red));
        SPAWN(worlds[w], CVY_VALUE(Heat, {4}));
        SPAWN(worlds[w], CVY_VALUE(Mass, {5}), CVY_VALUE(Number, {6}));
        assert_int_equal(cvy_query_entities(worlds[w], cvy_query_create(worlds[w], NULL), rows[w], 4), 4);
    }
    assert_memory_equal(rows[0], rows[1], sizeof rows[0]);
    assert_int_equal(cvy_world_hash(world), cvy_world_hash(twin->world));
    fixture_close(twin);
}

static void set_padded(cvy_world *world, cvy_entity entity, int garbage, short tail)
{
    Padded *value = cvy_modify(world, entity, Padded);
    memset(value, garbage, sizeof *value);
    memcpy(&value->letter, "a", 1);
    memcpy(&value->number, &(double){2}, sizeof value->number);
    memcpy(&value->tail, &tail, sizeof tail);
}

SINGLE_TEST(only_declared_fields_are_hashed)
{
    const cvy_entity e = SPAWN(world, CVY_ZERO(Padded));
    set_padded(world, e, 0x11, 3);
    const uint64_t hash = cvy_world_hash(world);
    set_padded(world, e, 0x22, 3);
    assert_int_equal(cvy_world_hash(world), hash);
    set_padded(world, e, 0x22, 4);
    assert_int_not_equal(cvy_world_hash(world), hash);
}

static Huge patterned(int seed)
{
    Huge huge;
    for (size_t i = 0; i < sizeof huge.bytes; i++) {
        huge.bytes[i] = (unsigned char)(i % 251 + (size_t)seed);
    }
    return huge;
}

static void record_huge(cvy_batch *batch)
{
    const Number *number = cvy_read(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        const Huge huge = patterned(number[i].value);
        if (number[i].value % 2) {
            cvy_defer_set_from(batch->commands, batch->entities[i], Huge, &huge);
        }
    }
}

WORLD_TEST(a_huge_component_is_set_directly_and_by_command)
{
    enum {
        COUNT = 40
    };
    const cvy_entity *e = SPAWN_NUMBERED(world, COUNT);
    for (int i = 0; i < COUNT; i += 2) {
        const Huge huge = patterned(i);
        assert_ok(cvy_set_from(world, e[i], Huge, &huge));
    }
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number)), .each = record_huge, .grain = 4);
    assert_steps(world);
    assert_ok(cvy_add(world, e[0], Red));
    for (int i = 0; i < COUNT; i++) {
        const Huge huge = patterned(i);
        assert_int_equal(memcmp(cvy_get(world, e[i], Huge), &huge, sizeof huge), 0);
    }
}

static void use_aligned(cvy_batch *batch)
{
    CHECK((uintptr_t)cvy_read(batch, Aligned32) % 64 == 0);
    CHECK((uintptr_t)cvy_read(batch, Aligned64) % 64 == 0);
    CHECK((uintptr_t)cvy_read(batch, Aligned128) % 128 == 0);
    CHECK((uintptr_t)cvy_read(batch, Number) % 64 == 0);
    CHECK((uintptr_t)cvy_read_resource(batch, Aligned128) % 128 == 0);
    AlignedItems *items = cvy_write(batch, AlignedItems);
    for (size_t i = 0; i < batch->count; i++) {
        cvy_buffer_append(batch, AlignedItems, &items[i], &(Aligned128){1}, 1);
        CHECK((uintptr_t)cvy_items(&items[i]) % 128 == 0);
        /* The hook sees the first of these payloads, which the second overwrites. */
        cvy_defer_add(batch->commands, batch->entities[i], Red);
        cvy_defer_set(batch->commands, batch->entities[i], Aligned128, {1});
        cvy_defer_set(batch->commands, batch->entities[i], Aligned128, {2});
        cvy_defer_set(batch->commands, 0, Aligned128, {3});
    }
}

WORLD_TEST(alignment_holds_in_columns_payloads_buffers_and_resources)
{
    cvy_world *with_default_allocator = cvy_world_create(&(cvy_world_desc){.workers = test->workers});
    cvy_world *worlds[] = {world, with_default_allocator};
    for (size_t w = 0; w < 2; w++) {
        const cvy_entity *e = SPAWN_NUMBERED(worlds[w], 300, CVY_TYPE(Aligned32), CVY_TYPE(Aligned64),
                                             CVY_TYPE(Aligned128), CVY_TYPE(AlignedItems));
        assert_ok(cvy_set_resource(worlds[w], Aligned128, {1}));
        SYSTEM(worlds[w], .each = use_aligned,
               .terms =
                   CVY_TERMS(CVY_READ(Number), CVY_READ(Aligned32), CVY_READ(Aligned64), CVY_READ(Aligned128),
                             CVY_WRITE(AlignedItems), CVY_READ_RESOURCE(Aligned128)));
        for (int frame = 0; frame < 3; frame++) {
            assert_steps(worlds[w]);
        }
        assert_value(worlds[w], e[299], Aligned128, 2);
        assert_int_equal(cvy_get(worlds[w], e[299], AlignedItems)->count, 3);
    }
    cvy_world_destroy(with_default_allocator);
}

SINGLE_TEST(tags_take_no_space)
{
    fixture *twin = fixture_open(1);
    SPAWN_NUMBERED(world, 100000);
    SPAWN_NUMBERED(twin->world, 100000, CVY_TYPE(Red), CVY_TYPE(Blue));
    assert_true(twin->memory.live_bytes < test->memory.live_bytes + 10000);
    fixture_close(twin);
}

SINGLE_TEST(a_column_stays_one_array_as_it_grows)
{
    /* The default allocator turns to mappings for large columns. */
    cvy_world *mapped = cvy_world_create(&(cvy_world_desc){.workers = 1});
    const cvy_entity first = SPAWN(mapped, CVY_ZERO(Number));
    enum {
        ROUNDS = 8,
        ROUND = 100000
    };
    for (int round = 0; round < ROUNDS; round++) {
        SPAWN_NUMBERED(mapped, ROUND);
    }
    const Number *column = cvy_get(mapped, first, Number) + 1;
    for (int i = 0; i < ROUNDS * ROUND; i += 7) {
        assert_int_equal(column[i].value, i % ROUND);
    }
    cvy_world_destroy(mapped);
}

SINGLE_TEST(only_the_library_changes_its_own_types)
{
    const cvy_entity parent = SPAWN(world), child = SPAWN(world);
    assert_ok(cvy_set_parent(world, child, parent));
    assert_fails(test, cvy_add(world, child, cvy_destroyed), CVY_ERROR_TYPE, "cvy_destroyed");
    assert_fails(test, cvy_set(world, child, cvy_links, {0}), CVY_ERROR_TYPE, "cvy_links");
    assert_fails(test, cvy_remove(world, child, cvy_links), CVY_ERROR_TYPE, "cvy_links");
    assert_refused(test, cvy_modify(world, child, cvy_links), CVY_ERROR_TYPE, "cvy_links");
    assert_refused(test, cvy_spawn(world, CVY_ZERO(cvy_links)), CVY_ERROR_TYPE, "cvy_links");
    assert_int_equal(cvy_get(world, child, cvy_links)->parent, parent);
}
