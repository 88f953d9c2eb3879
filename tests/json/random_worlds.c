/* Worlds that an editor has made at random, by calls, load from their scenes with every value equal. Each
 * entity gets a Health of its own at the end, by which the comparison finds it in the other world. */
#include "json/scenes.h"

enum {
    WORLDS = 60,
    EDITS = 60,
    MOST_ENTITIES = 4096
};

typedef struct entity_list {
    cvy_entity items[MOST_ENTITIES];
    size_t count;
} entity_list;

static void note_table(const cvy_table_info *table, void *context)
{
    entity_list *list = context;
    for (size_t row = 0; row < table->rows && CHECK(list->count < MOST_ENTITIES); row++) {
        list->items[list->count++] = table->entities[row];
    }
}

static const entity_list *list_entities(cvy_world *world)
{
    static entity_list list;
    list.count = 0;
    assert_ok(cvy_inspect_tables(world, note_table, &list));
    return &list;
}

static size_t draw(uint64_t *state, size_t count)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*state >> 33) % count;
}

/* Some edits are refused, such as one that would make a cycle. */
static void edit(cvy_world *world, uint64_t *state)
{
    static const char *const names[] = {"a", "b", "c", "", "a/b", "#0", NULL};
    const cvy_type *const types[] = {CVY_TYPE(Gun),    CVY_TYPE(Shield),     CVY_TYPE(Poison),
                                     CVY_TYPE(Hidden), CVY_TYPE(cvy_prefab), CVY_TYPE(cvy_lineage)};
    const cvy_entity prefab =
        cvy_world_count(world) < 3 ? cvy_spawn(world, CVY_ZERO(cvy_prefab), CVY_ZERO(cvy_lineage)) : 0;
    const entity_list *list = list_entities(world);
    const cvy_entity entity = prefab ? prefab : list->items[draw(state, list->count)];
    const cvy_entity other = list->items[draw(state, list->count)];
    const cvy_type *type = types[draw(state, COUNT_OF(types))];
    switch (draw(state, list->count < 100 ? 15 : 11)) {
    case 0:
    case 1:
        cvy_set_name(world, entity, names[draw(state, COUNT_OF(names))]);
        break;
    case 2:
        cvy_add_type(world, entity, type);
        break;
    case 3:
        cvy_remove_type(world, entity, type);
        break;
    case 4:
        cvy_set(world, entity, Aim, {other});
        break;
    case 5:
        cvy_push(world, entity, Gun, {(float)draw(state, 2), (float)draw(state, 2), SINGLE});
        break;
    case 6:
        cvy_add(world, entity, Shield);
        cvy_enable(world, entity, Shield, draw(state, 2));
        break;
    case 7:
        cvy_edit(world, entity, Gun, "range", CVY_PIN);
        break;
    case 8:
        cvy_set_parent(world, entity, draw(state, 3) ? other : 0);
        break;
    case 9:
        cvy_destroy(world, entity);
        break;
    case 10:
    case 11:
        cvy_spawn_child(world, entity);
        break;
    case 12:
        cvy_spawn_variant(world, entity);
        break;
    case 13:
        cvy_instantiate_child(world, other, entity);
        break;
    default:
        cvy_instantiate(world, entity, 1, NULL);
    }
}

/* Zero for a null or dead entity. */
static Health number_of(cvy_world *world, cvy_entity entity)
{
    const Health *health = cvy_get(world, entity, Health);
    return health ? *health : 0;
}

static void describe(cvy_world *world, cvy_entity entity, char text[256])
{
    const cvy_links links = cvy_get_links(world, entity);
    const char *name = cvy_get_name(world, entity);
    const Gun *gun = cvy_get(world, entity, Gun);
    const Aim *aim = cvy_get(world, entity, Aim);
    const cvy_lineage *lineage = cvy_get(world, entity, cvy_lineage);
    const cvy_pins *pins = cvy_get(world, entity, cvy_pins);
    (void)snprintf(
        text, 256,
        "%d: name %s, parent %d, next %d, gun %g %g, aim %d, base %d, root %d, pins %u, "
        "shield %d %d, poison %d, hidden %d, prefab %d",
        number_of(world, entity), name ? name : "none", number_of(world, links.parent),
        number_of(world, links.next_sibling), gun ? (double)gun->damage : -1, gun ? (double)gun->range : -1,
        aim ? number_of(world, aim->target) : -1, lineage ? number_of(world, lineage->base) : -1,
        lineage ? number_of(world, lineage->root) : -1, pins ? pins->count : 0,
        cvy_has(world, entity, Shield), cvy_enabled(world, entity, Shield), cvy_has(world, entity, Poison),
        cvy_has(world, entity, Hidden), cvy_has(world, entity, cvy_prefab));
}

static void compare_with_scene(cvy_world *world, uint64_t seed)
{
    static entity_list ours;
    ours = *list_entities(world);
    for (size_t i = 0; i < ours.count; i++) {
        assert_ok(cvy_set(world, ours.items[i], Health, {(Health)i + 1}));
    }
    char *text = scene_text(world, NULL);
    fixture *copy = fixture_open(1);
    if (cvy_json_load_text(copy->world, text, strlen(text), &(cvy_json_desc){.types = SCENE_TYPES}, NULL)) {
        fail_msg("the scene of seed %d does not load:\n%s", (int)seed, text);
    }
    const entity_list *theirs = list_entities(copy->world);
    assert_int_equal(theirs->count, ours.count);
    for (size_t i = 0; i < theirs->count; i++) {
        char saved[256];
        char loaded[256];
        describe(world, ours.items[number_of(copy->world, theirs->items[i]) - 1], saved);
        describe(copy->world, theirs->items[i], loaded);
        if (strcmp(saved, loaded) != 0) {
            (void)fputs(text, stderr);
            fail_msg("seed %d\nsaved  %s\nloaded %s", (int)seed, saved, loaded);
        }
    }
    free(text);
    fixture_close(copy);
}

SINGLE_TEST(random_worlds_load_from_their_scenes_with_equal_values)
{
    for (uint64_t seed = 0; seed < WORLDS; seed++) {
        fixture *edited = fixture_open(1);
        uint64_t state = seed;
        for (uint64_t i = 0; i < EDITS * (1 + seed % 3) / 2; i++) {
            edit(edited->world, &state);
        }
        edited->errors.count = 0;
        compare_with_scene(edited->world, seed);
        fixture_close(edited);
    }
}
