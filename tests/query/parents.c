/* Systems that run parents first: their batches, their change filters, and what they cost. */
#include "support/scene.h"
#include "world/world.h"

enum {
    CHUNK = CVY_CHUNK_ROWS,
    NODES = 6000,
    FRAMES = 60
};

static atomic_size_t visits;

/* A node's Mass is the sum of its Number and those of its ancestors. */
static void add_parents_mass(cvy_batch *batch)
{
    Mass *mass = cvy_write(batch, Mass);
    const Number *number = cvy_read(batch, Number);
    for (size_t n = 0; n < batch->count; n++) {
        const size_t i = batch->rows[n];
        const Mass *parent = cvy_read_parent(batch, i, Mass);
        mass[i].value = number[i].value + (parent ? parent->value : 0);
    }
    atomic_fetch_add(&visits, batch->count);
}

static cvy_system add_mass_system(cvy_world *world, uint32_t flags)
{
    return SYSTEM(world, .each = add_parents_mass,
                  .terms = CVY_TERMS(CVY_WRITE(Mass), CVY_READ(Number, flags), CVY_PARENT(Mass)));
}

static size_t step_and_count_visits(cvy_world *world)
{
    visits = 0;
    assert_steps(world);
    return visits;
}

/* In a table of its own for each `tag`, so that no chunk hides a fault. */
static cvy_entity spawn_node(cvy_world *world, cvy_entity parent, int number, const cvy_type *tag)
{
    const cvy_entity node = SPAWN(world, CVY_VALUE(Number, {number}), CVY_ZERO(Mass));
    assert_ok(tag ? cvy_add_type(world, node, tag) : CVY_OK);
    assert_ok(cvy_set_parent(world, node, parent));
    return node;
}

WORLD_TEST(descendants_follow_a_node_that_moves_or_changes_parent)
{
    const cvy_entity root = spawn_node(world, 0, 0, NULL);
    const cvy_entity child = spawn_node(world, root, 1, CVY_TYPE(Red));
    const cvy_entity leaf = spawn_node(world, child, 10, CVY_TYPE(Blue));
    add_mass_system(world, CVY_CHANGED);
    assert_int_equal(step_and_count_visits(world), 3);
    assert_int_equal(step_and_count_visits(world), 0);
    assert_ok(cvy_set(world, root, Number, {5}));
    assert_int_equal(step_and_count_visits(world), 3);
    assert_value(world, leaf, Mass, 16);
    assert_ok(cvy_set(world, child, Number, {2}));
    assert_int_equal(step_and_count_visits(world), 2);
    assert_value(world, leaf, Mass, 17);
    assert_ok(cvy_set_parent(world, child, 0));
    assert_steps(world);
    assert_value(world, leaf, Mass, 12);
    cvy_commands *commands = cvy_commands_create(world);
    assert_ok(cvy_defer_set_parent(commands, child, root));
    assert_applies(world, commands);
    assert_steps(world);
    assert_value(world, leaf, Mass, 17);
    assert_int_equal(step_and_count_visits(world), 0);
}

WORLD_TEST(descendants_follow_a_parent_that_the_system_does_not_match)
{
    const cvy_entity root = SPAWN(world, CVY_VALUE(Mass, {100}), CVY_ZERO(Heat));
    const cvy_entity leaf = spawn_node(world, spawn_node(world, root, 1, CVY_TYPE(Red)), 10, NULL);
    add_mass_system(world, CVY_CHANGED);
    assert_int_equal(step_and_count_visits(world), 2);
    assert_ok(cvy_set(world, root, Heat, {1}));
    assert_int_equal(step_and_count_visits(world), 0);
    assert_ok(cvy_set(world, root, Mass, {200}));
    assert_int_equal(step_and_count_visits(world), 2);
    assert_value(world, leaf, Mass, 211);
    assert_ok(cvy_remove(world, root, Mass));
    assert_int_equal(step_and_count_visits(world), 2);
    assert_value(world, leaf, Mass, 11);
}

WORLD_TEST(descendants_follow_a_parent_that_gains_or_loses_the_type_in_any_way)
{
    const cvy_entity root = SPAWN(world, CVY_ZERO(Heat));
    const cvy_entity leaf = spawn_node(world, spawn_node(world, root, 1, CVY_TYPE(Red)), 10, NULL);
    const cvy_query roots = QUERY(world, CVY_WITH(Heat));
    cvy_commands *commands = cvy_commands_create(world);
    add_mass_system(world, CVY_CHANGED);
    assert_steps(world);
    for (int way = 0; way < 3; way++) {
        assert_ok(way == 0   ? cvy_set(world, root, Mass, {100})
                  : way == 1 ? cvy_set_all(world, roots, Mass, {100})
                             : cvy_defer_set(commands, root, Mass, {100}));
        assert_applies(world, commands);
        assert_int_equal(step_and_count_visits(world), 2);
        assert_value(world, leaf, Mass, 111);
        assert_ok(way == 0   ? cvy_remove(world, root, Mass)
                  : way == 1 ? cvy_remove_all(world, roots, Mass)
                             : cvy_defer_remove(commands, root, Mass));
        assert_applies(world, commands);
        assert_int_equal(step_and_count_visits(world), 2);
        assert_value(world, leaf, Mass, 11);
        assert_int_equal(step_and_count_visits(world), 0);
    }
}

static void add_parents_socket(cvy_batch *batch)
{
    Socket *socket = cvy_write(batch, Socket);
    for (size_t i = 0; i < batch->count; i++) {
        const Socket *parent = cvy_read_parent(batch, i, Socket);
        socket[i].value = 1 + (parent ? parent->value : 0);
    }
}

WORLD_TEST(a_child_that_outlives_its_parent_for_cleanup_becomes_a_root)
{
    const cvy_entity root = SPAWN(world, CVY_ZERO(Socket));
    const cvy_entity child = SPAWN(world, CVY_ZERO(Socket), CVY_ZERO(Red));
    assert_ok(cvy_set_parent(world, child, root));
    SYSTEM(world, .each = add_parents_socket,
           .terms = CVY_TERMS(CVY_WRITE(Socket, CVY_CHANGED), CVY_PARENT(Socket)));
    assert_steps(world);
    assert_value(world, child, Socket, 2);
    assert_ok(cvy_destroy(world, root));
    assert_steps(world);
    assert_value(world, child, Socket, 1);
}

WORLD_TEST(children_follow_a_parent_that_takes_the_row_of_a_destroyed_one)
{
    const cvy_entity doomed = SPAWN(world, CVY_VALUE(Mass, {100}));
    const cvy_entity root = SPAWN(world, CVY_VALUE(Mass, {200}));
    spawn_node(world, doomed, 1, CVY_TYPE(Red));
    const cvy_entity leaf = spawn_node(world, root, 1, NULL);
    add_mass_system(world, CVY_CHANGED);
    assert_steps(world);
    assert_ok(cvy_destroy(world, doomed));
    assert_ok(cvy_set(world, root, Mass, {300}));
    assert_int_equal(step_and_count_visits(world), 1);
    assert_value(world, leaf, Mass, 301);
}

/* Replaces the contents of one world by those of another, or by its own, through a save. */
static void load_from(cvy_world *to, cvy_world *from)
{
    const size_t size = cvy_world_save_memory(from, NULL, 0);
    void *bytes = malloc(size);
    assert_int_equal(cvy_world_save_memory(from, bytes, size), size);
    assert_ok(cvy_world_load_memory(to, bytes, size, NULL));
    free(bytes);
}

/* Gives the root a new Mass, and checks that both systems of the test below read it from where it now lies.
 */
static void assert_leaves_follow(cvy_world *world, cvy_entity root, int mass)
{
    assert_ok(cvy_set(world, root, Mass, {mass}));
    assert_steps(world);
    assert_value(world, cvy_get_links(world, root).first_child, Mass, mass + 1);
    assert_value(world, cvy_get_links(world, root).last_child, Mass, mass + 2);
}

/* No system matches the root's table, so only the ancestries can notice that its columns move. */
WORLD_TEST(children_find_their_parents_value_after_a_growth_a_trim_a_restore_and_a_load)
{
    const cvy_entity root = SPAWN(world, CVY_ZERO(Mass));
    spawn_node(world, root, 1, CVY_TYPE(Red));
    spawn_node(world, root, 2, CVY_TYPE(Blue));
    const cvy_query fillers = QUERY(world, CVY_WITH(Heat));
    SYSTEM(world, .each = add_parents_mass,
           .terms = CVY_TERMS(CVY_WRITE(Mass), CVY_READ(Number), CVY_WITH(Red), CVY_PARENT(Mass)));
    SYSTEM(world, .each = add_parents_mass,
           .terms =
               CVY_TERMS(CVY_WRITE(Mass), CVY_READ(Number, CVY_CHANGED), CVY_WITH(Blue), CVY_PARENT(Mass)));
    const cvy_entity other = SPAWN(world, CVY_ZERO(Heat));
    cvy_snapshot *small = cvy_snapshot_create(world), *large = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, small));
    for (int i = 0; i < 200; i++) {
        assert_ok(cvy_set_parent(world, SPAWN(world, CVY_ZERO(Mass)), other));
        assert_leaves_follow(world, root, i);
    }
    assert_ok(cvy_snapshot_take(world, large));
    assert_ok(cvy_destroy_all(world, fillers));
    assert_leaves_follow(world, root, 1000);
    assert_ok(cvy_world_trim(world));
    assert_leaves_follow(world, root, 2000);
    assert_ok(cvy_snapshot_restore(world, large));
    assert_leaves_follow(world, root, 3000);
    assert_ok(cvy_snapshot_restore(world, small));
    assert_leaves_follow(world, root, 4000);
    cvy_snapshot_destroy(world, small);
    cvy_snapshot_destroy(world, large);
    load_from(world, world);
    assert_leaves_follow(world, root, 5000);
}

WORLD_TEST(a_restore_that_moves_no_row_gives_children_their_earlier_parents)
{
    const cvy_entity first = SPAWN(world, CVY_VALUE(Mass, {100})),
                     second = SPAWN(world, CVY_VALUE(Mass, {200}));
    const cvy_entity leaf = spawn_node(world, second, 1, NULL);
    assert_ok(cvy_set_parent(world, leaf, first));
    add_mass_system(world, CVY_CHANGED);
    assert_steps(world);
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    assert_ok(cvy_set_parent(world, leaf, second));
    assert_steps(world);
    assert_value(world, leaf, Mass, 201);
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_int_equal(step_and_count_visits(world), 0);
    assert_ok(cvy_set(world, first, Mass, {300}));
    assert_steps(world);
    assert_value(world, leaf, Mass, 301);
    cvy_snapshot_destroy(world, snapshot);
}

static void add_parents_heat(cvy_batch *batch)
{
    Mass *mass = cvy_write(batch, Mass);
    for (size_t i = 0; i < batch->count; i++) {
        const Heat *heat = cvy_read_parent(batch, i, Heat);
        mass[i].value += heat ? heat->value : 0;
    }
}

WORLD_TEST(successive_entity_jobs_read_different_types_from_parents)
{
    const cvy_entity root = SPAWN(world, CVY_VALUE(Mass, {100}), CVY_VALUE(Heat, {10}));
    const cvy_entity leaf = spawn_node(world, root, 1, NULL);
    for (int i = 0; i < 2; i++) {
        assert_ok(cvy_entity_job_run(
            world,
            &(cvy_entity_job_desc){.each = add_parents_mass,
                                   .terms = CVY_TERMS(CVY_WRITE(Mass), CVY_READ(Number), CVY_PARENT(Mass))}));
        assert_ok(cvy_entity_job_run(
            world, &(cvy_entity_job_desc){.each = add_parents_heat,
                                          .terms = CVY_TERMS(CVY_WRITE(Mass), CVY_PARENT(Heat))}));
        assert_value(world, leaf, Mass, 111);
    }
}

static void fan_out_over_query(cvy_batch *batch)
{
    CHECK(!cvy_parallel_for(batch,
                            &(cvy_parallel_for_desc){.query = batch->queries[0], .each = add_parents_mass}));
}

WORLD_TEST(descendants_follow_in_parallel_fors_and_entity_jobs)
{
    const cvy_entity root = spawn_node(world, 0, 0, NULL);
    const cvy_entity leaf = spawn_node(world, root, 1, CVY_TYPE(Red));
    const cvy_query nodes = QUERY(world, CVY_WRITE(Mass, CVY_ROW_LIST), CVY_READ(Number, CVY_CHANGED));
    const cvy_terms *terms = CVY_TERMS(CVY_PARENT(Mass));
    for (int i = 0; i < 3; i++) {
        assert_ok(cvy_set(world, root, Number, {i}));
        assert_ok(cvy_entity_job_run(
            world, &(cvy_entity_job_desc){.query = nodes, .terms = terms, .each = add_parents_mass}));
        assert_value(world, leaf, Mass, i + 1);
    }
    SYSTEM(world, .run = fan_out_over_query, .terms = terms, .queries = CVY_QUERIES(nodes));
    for (int i = 3; i < 6; i++) {
        assert_ok(cvy_set(world, root, Number, {i}));
        assert_steps(world);
        assert_value(world, leaf, Mass, i + 1);
    }
    assert_int_equal(step_and_count_visits(world), 0);
}

static void read_three_types(cvy_batch *batch)
{
    Mass *mass = cvy_write(batch, Mass);
    for (size_t i = 0; i < batch->count; i++) {
        const Heat *heat = cvy_read_parent(batch, i, Heat);
        const Number *number = cvy_read_parent(batch, i, Number);
        mass[i].value = (heat ? heat->value : 0) + (number ? number->value : 0);
        CHECK(!cvy_read_parent_type(batch, i, CVY_TYPE(Red)));
    }
}

WORLD_TEST(each_type_that_is_read_from_parents_is_followed_and_a_tag_has_no_value)
{
    const cvy_entity root = SPAWN(world, CVY_VALUE(Heat, {1}), CVY_VALUE(Number, {2}), CVY_ZERO(Red));
    const cvy_entity leaf = spawn_node(world, root, 0, NULL);
    SYSTEM(world, .each = read_three_types,
           .terms = CVY_TERMS(CVY_WRITE(Mass, CVY_CHANGED), CVY_PARENT(Red), CVY_PARENT(Heat),
                              CVY_PARENT(Number)));
    assert_steps(world);
    assert_value(world, leaf, Mass, 3);
    assert_ok(cvy_set(world, root, Number, {20}));
    assert_steps(world);
    assert_value(world, leaf, Mass, 21);
}

/* A forest over several tables, some of which the systems do not match, and a few changes for each frame. A
 * node's parent always comes before it in `nodes`, so there is no cycle. */
typedef struct forest {
    cvy_world *world;
    cvy_random random;
    cvy_entity nodes[NODES];
} forest;

static size_t draw(forest *self, size_t bound)
{
    return (size_t)(cvy_random_next(&self->random) % bound);
}

static void draw_parent(forest *self, size_t node)
{
    const size_t reach = draw(self, 8) ? CVY_MIN(node, 12) : node;
    const cvy_entity parent = node && draw(self, 8) ? self->nodes[node - 1 - draw(self, reach)] : 0;
    assert_ok(cvy_set_parent(self->world, self->nodes[node], cvy_alive(self->world, parent) ? parent : 0));
}

static void plant_node(forest *self, size_t node)
{
    self->nodes[node] = SPAWN(self->world, CVY_VALUE(Number, {(int)node}), CVY_ZERO(Mass), CVY_ZERO(Lit));
    assert_ok(draw(self, 3) ? CVY_OK : cvy_add(self->world, self->nodes[node], Red));
    assert_ok(draw(self, 20) ? CVY_OK : cvy_remove(self->world, self->nodes[node], Number));
    assert_ok(cvy_enable(self->world, self->nodes[node], Lit, draw(self, 4)));
    draw_parent(self, node);
}

static forest *plant_forest(cvy_world *world)
{
    static forest self;
    self = (forest){world, cvy_random_stream(7, 0, 0), {0}};
    for (size_t node = 0; node < NODES; node++) {
        plant_node(&self, node);
    }
    return &self;
}

static void change_forest(forest *self)
{
    for (size_t left = draw(self, 16) ? draw(self, 5) : 2000; left; left--) {
        const size_t node = draw(self, NODES);
        const cvy_entity entity = self->nodes[node];
        switch (cvy_alive(self->world, entity) ? draw(self, 12) : 0) {
        case 0:
            assert_ok(cvy_alive(self->world, entity) && node > NODES / 2 ? cvy_destroy(self->world, entity)
                                                                         : CVY_OK);
            plant_node(self, node);
            break;
        case 1:
        case 2:
            assert_ok((cvy_has(self->world, entity, Red) ? cvy_remove_type
                                                         : cvy_add_type)(self->world, entity, CVY_TYPE(Red)));
            break;
        case 3:
            assert_ok(cvy_remove(self->world, entity, Number));
            break;
        case 4:
        case 5:
            assert_ok(cvy_set(self->world, entity, Number, {(int)draw(self, 100)}));
            break;
        case 6:
            assert_ok(cvy_set(self->world, entity, Mass, {(int)draw(self, 100)}));
            assert_ok(cvy_remove(self->world, entity, Number));
            break;
        default:
            draw_parent(self, node);
        }
    }
}

static void assert_masses(const forest *self)
{
    for (size_t node = 0; node < NODES; node++) {
        const Number *number = cvy_get(self->world, self->nodes[node], Number);
        if (number) {
            const Mass *parent =
                cvy_get(self->world, cvy_get_links(self->world, self->nodes[node]).parent, Mass);
            assert_value(self->world, self->nodes[node], Mass, number->value + (parent ? parent->value : 0));
        }
    }
}

WORLD_TEST(a_filtered_system_keeps_every_node_right_and_visits_the_same_rows_after_a_restore)
{
    forest *self = plant_forest(world);
    add_mass_system(world, CVY_CHANGED | (test->workers == 2 ? CVY_ROW_LIST : 0));
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    size_t partial_frames = 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        change_forest(self);
        assert_ok(cvy_snapshot_take(world, snapshot));
        const size_t visited = step_and_count_visits(world);
        assert_masses(self);
        partial_frames += visited && visited < MATCHES(world, CVY_WITH(Number));
        if (frame % 8 == 7) {
            assert_ok(cvy_snapshot_restore(world, snapshot));
            assert_ok(frame % 16 == 7 ? cvy_world_trim(world) : CVY_OK);
            assert_int_equal(step_and_count_visits(world), visited);
            assert_masses(self);
        }
    }
    assert_true(partial_frames > FRAMES / 4);
    cvy_snapshot_destroy(world, snapshot);
}

WORLD_TEST(a_filtered_system_visits_the_same_rows_after_a_load_into_a_world_that_has_run)
{
    forest *self = plant_forest(world);
    fixture *other = fixture_open(test->workers);
    add_mass_system(world, CVY_CHANGED);
    add_mass_system(other->world, CVY_CHANGED);
    for (int frame = 0; frame < FRAMES / 3; frame++) {
        change_forest(self);
        load_from(other->world, world);
        const size_t visited = step_and_count_visits(world);
        assert_masses(self);
        assert_int_equal(step_and_count_visits(other->world), visited);
        assert_int_equal(cvy_world_hash(other->world), cvy_world_hash(world));
    }
    fixture_close(other);
}

/* Sums a hash of all that tells this batch from others. A pending handle shows its place in replay order. */
static void digest_batch(cvy_batch *batch)
{
    const cvy_entity pending = cvy_defer_spawn(batch->commands, CVY_ZERO(Blue));
    const Mass *parent = cvy_read_parent(batch, batch->count - 1, Mass);
    CHECK(!cvy_defer_destroy(batch->commands, pending));
    uint64_t hash = cvy_mix(cvy_mix(pending + batch->first) + batch->count) + batch->total;
    hash = cvy_mix(cvy_mix(hash + batch->entities[0]) + (uint64_t)(parent ? parent->value : -1));
    atomic_fetch_add((_Atomic uint64_t *)batch->context, hash);
}

WORLD_TEST(the_batches_of_a_changing_forest_are_those_of_release_1_0)
{
    static _Atomic uint64_t digest;
    digest = 0;
    forest *self = plant_forest(world);
    add_mass_system(world, 0);
    for (size_t i = 0; i < 4; i++) {
        SYSTEM(world, .each = digest_batch, .context = (void *)&digest, .grain = i < 2 ? 0 : 100,
               .terms =
                   CVY_TERMS(CVY_READ(Number), CVY_WITH(Lit, i % 2 ? CVY_ON_OR_OFF : 0), CVY_PARENT(Mass)));
    }
    for (int frame = 0; frame < FRAMES / 3; frame++) {
        change_forest(self);
        assert_steps(world);
    }
    assert_int_equal(digest, UINT64_C(0x823231c41c84ad0c));
}

/* Returns how many entities the system's ancestry has looked at since the last call. */
static size_t take_work(cvy_world *world, cvy_system system)
{
    cvy_ancestry *ancestry = cvy_as_system(cvy_map_find(&world->schedule.by_handle, system))->ancestry;
    const size_t work = (size_t)ancestry->work;
    ancestry->work = 0;
    return work;
}

/* Returns the last root of so many trees, each of a root and nine children in another table. */
static cvy_entity spawn_trees(cvy_world *world, size_t trees)
{
    cvy_entity root = 0;
    for (size_t i = 0; i < 10 * trees; i++) {
        const cvy_entity node = spawn_node(world, i % 10 ? root : 0, 1, i % 10 ? CVY_TYPE(Red) : NULL);
        root = i % 10 ? root : node;
    }
    return root;
}

SINGLE_TEST(keeping_depths_costs_only_what_changed)
{
    const cvy_entity root = spawn_trees(world, 2000);
    const cvy_system system = add_mass_system(world, 0);
    assert_steps(world);
    assert_in_range(take_work(world, system), 20000, 40000);
    assert_steps(world);
    assert_int_equal(take_work(world, system), 0);
    assert_ok(cvy_set_parent(world, root, spawn_node(world, 0, 1, NULL)));
    assert_steps(world);
    assert_in_range(take_work(world, system), 11, 100);
    assert_value(world, cvy_get_links(world, root).last_child, Mass, 3);
}

SINGLE_TEST(still_trees_are_neither_visited_nor_searched)
{
    const cvy_entity root = spawn_trees(world, 4 * CHUNK + 1);
    const cvy_system system = add_mass_system(world, CVY_CHANGED);
    assert_steps(world);
    assert_steps(world);
    take_work(world, system);
    assert_int_equal(step_and_count_visits(world), 0);
    assert_int_equal(take_work(world, system), 0);
    /* The last root has a chunk to itself. */
    assert_ok(cvy_set(world, root, Number, {2}));
    assert_int_equal(step_and_count_visits(world), 10);
    assert_in_range(take_work(world, system), 9, CHUNK);
}

SINGLE_TEST(children_whose_parents_lie_in_many_chunks_follow_them)
{
    enum {
        CHUNKS = CVY_MOST_PARENT_CHUNKS + 6
    };
    static cvy_entity parents[CHUNKS * CHUNK];
    assert_ok(cvy_spawn_many(world, COUNT_OF(parents), parents, CVY_ZERO(Mass)));
    for (size_t i = 0; i < COUNT_OF(parents); i += 2) {
        assert_ok(cvy_set_parent(world, parents[i + 1], parents[i]));
    }
    cvy_entity last = 0;
    for (size_t i = 0; i < CHUNKS; i++) {
        last = spawn_node(world, parents[i * CHUNK], 1, NULL);
    }
    const cvy_system system = add_mass_system(world, CVY_CHANGED);
    assert_int_equal(step_and_count_visits(world), CHUNKS);
    assert_steps(world);
    take_work(world, system);
    assert_int_equal(step_and_count_visits(world), 0);
    assert_int_equal(take_work(world, system), 0);
    assert_ok(cvy_set(world, cvy_get_links(world, last).parent, Mass, {7}));
    assert_int_equal(step_and_count_visits(world), 1);
    assert_value(world, last, Mass, 8);
}

SINGLE_TEST(entities_that_a_system_does_not_match_cost_it_no_memory_and_little_work)
{
    const cvy_entity root = spawn_trees(world, 10);
    const cvy_entity other = SPAWN(world, CVY_ZERO(Heat));
    for (size_t i = 0; i < 100000; i++) {
        assert_ok(cvy_set_parent(world, SPAWN(world, CVY_ZERO(Heat)), other));
    }
    assert_null(world->store.journal.subscribers);
    const cvy_system system = add_mass_system(world, CVY_CHANGED);
    const size_t bytes = test->memory.live_bytes;
    assert_steps(world);
    assert_in_range(test->memory.live_bytes - bytes, 1, 50000);
    take_work(world, system);
    assert_ok(cvy_set_parent(world, other, root));
    assert_steps(world);
    assert_in_range(take_work(world, system), 1, 1000);
    assert_ok(cvy_system_destroy(world, system));
    assert_null(world->store.journal.subscribers);
}
