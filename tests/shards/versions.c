/* Posted events whose type changes, in a load or a hot reload, while they are under way. */
#include "shards/rig.h"

/* The next version of Poke has another name and size, and its addressee lies elsewhere. */
typedef struct Nudge {
    double force, value;
    cvy_entity from, to;
} Nudge;
#define NUDGE_FIELDS                                                                                         \
    CVY_FIELDS(CVY_ENTITY_FIELD(Nudge, to), CVY_ENTITY_FIELD(Nudge, from), CVY_FIELD(Nudge, value, CVY_F64), \
               CVY_FIELD(Nudge, force, CVY_F64))
CVY_POSTABLE(Nudge, .fields = NUDGE_FIELDS, .defaults = CVY_DEFAULTS(Nudge, {.force = 3}),
             .former_names = CVY_FORMER_NAMES("Poke"));

static cvy_type named(const cvy_type *type, const char *name)
{
    cvy_type copy = *type;
    copy.name = name;
    copy.key = cvy_type_key(name);
    copy.key_cache_ = NULL;
    copy.former_names = NULL;
    return copy;
}

/* Leaves two pokes for a walker of shard 2: the first has come as far as shard 1, and the second waits in
 * shard 0. Returns the walker's handle in shard 0. */
static cvy_entity start_pokes(rig *self, int workers)
{
    rig_open(self, idle_ring(workers));
    const cvy_entity walker = spawn_walker(self->world[0], 1);
    cvy_spawn(self->world[0], CVY_VALUE(Friend, {walker}));
    ask_to_migrate(self->world[0], walker, 1);
    rig_exchange(self);
    ask_to_migrate(self->world[1], counterpart(self->world[1], self->world[0], walker), 2);
    assert_ok(cvy_world_send(self->world[0], Poke_posted, {walker, 0, 1}));
    rig_exchange(self);
    assert_ok(cvy_world_send(self->world[0], Poke_posted, {walker, 0, 2}));
    return walker;
}

/* Posts a third event, and expects all three in the layout of Nudge. */
static void finish_pokes(rig *self, cvy_entity walker, const cvy_type *type, const cvy_type *posted)
{
    assert_ok(cvy_world_send_type(self->world[0], posted, &(Nudge){3, 3, 0, walker}, 1));
    for (int i = 0; i < 4; i++) {
        rig_exchange(self);
    }
    size_t count = 0;
    const Nudge *nudge = cvy_world_receive_type(self->world[2], type, &count);
    assert_int_equal(count, 3);
    for (size_t i = 0; i < count; i++) {
        assert_true(nudge[i].value == (double)(i + 1) && nudge[i].force == 3);
        assert_int_equal(nudge[i].to, counterpart(self->world[2], self->world[0], walker));
    }
    rig_close(self);
}

static void replace_everywhere(rig *self, const cvy_types *types)
{
    for (size_t i = 0; i < RIG_WORLDS; i++) {
        cvy_world_replace_types(self->world[i], types);
        assert_nothing_logged(&self->errors);
    }
}

static void load_everywhere(rig *self, rig *from, const cvy_types *types)
{
    static char bytes[1 << 16];
    for (size_t i = 0; i < RIG_WORLDS; i++) {
        const size_t size = cvy_world_save_memory(from->world[i], bytes, sizeof bytes);
        assert_in_range(size, 1, sizeof bytes);
        cvy_world_load_memory(self->world[i], bytes, size, types);
        assert_nothing_logged(&self->errors);
    }
    rig_close(from);
}

WORLD_TEST(events_under_way_follow_a_renamed_type_through_a_load)
{
    const cvy_types *lists[] = {NULL, CVY_TYPES(CVY_TYPE(Nudge_posted), CVY_TYPE(Nudge))};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        rig old, r;
        const cvy_entity walker = start_pokes(&old, test->workers);
        cvy_shards_desc desc = idle_ring(test->workers);
        desc.events = CVY_TYPES(CVY_TYPE(Nudge));
        rig_open(&r, desc);
        load_everywhere(&r, &old, lists[i]);
        finish_pokes(&r, walker, CVY_TYPE(Nudge), CVY_TYPE(Nudge_posted));
    }
}

WORLD_TEST(events_under_way_follow_a_renamed_type_through_a_reload)
{
    const cvy_types *lists[] = {CVY_TYPES(CVY_TYPE(Nudge)),
                                CVY_TYPES(CVY_TYPE(Nudge_posted), CVY_TYPE(Nudge)),
                                CVY_TYPES(CVY_TYPE(Nudge), CVY_TYPE(Nudge_posted))};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        rig r;
        const cvy_entity walker = start_pokes(&r, test->workers);
        replace_everywhere(&r, lists[i]);
        replace_everywhere(&r, lists[i]);
        finish_pokes(&r, walker, CVY_TYPE(Nudge), CVY_TYPE(Nudge_posted));
    }
}

WORLD_TEST(events_under_way_follow_a_new_layout_through_a_reload)
{
    const cvy_type poke = named(CVY_TYPE(Nudge), "Poke"), posted = named(CVY_TYPE(Nudge), "Poke_posted");
    rig r;
    const cvy_entity walker = start_pokes(&r, test->workers);
    replace_everywhere(&r, CVY_TYPES(&poke, &posted));
    finish_pokes(&r, walker, &poke, &posted);
}

WORLD_TEST(an_exchange_waits_until_every_shard_has_the_new_type)
{
    rig r;
    const cvy_entity walker = start_pokes(&r, test->workers);
    assert_ok(cvy_world_replace_types(r.world[1], CVY_TYPES(CVY_TYPE(Nudge))));
    const uint64_t hash = cvy_shards_hash(r.shards);
    assert_int_equal(cvy_shards_exchange(r.shards, CVY_ALL_CARGO), CVY_ERROR_TYPE);
    assert_logged(&r.errors, CVY_ERROR_TYPE, "Poke", "Nudge", "shard 1");
    assert_int_equal(cvy_shards_hash(r.shards), hash);
    replace_everywhere(&r, CVY_TYPES(CVY_TYPE(Nudge)));
    finish_pokes(&r, walker, CVY_TYPE(Nudge), CVY_TYPE(Nudge_posted));
}

WORLD_TEST(a_reload_is_refused_if_the_type_could_not_be_posted_any_more)
{
    rig r;
    start_pokes(&r, test->workers);
    const cvy_type without_addressee = named(CVY_TYPE(Walker), "Poke");
    assert_int_equal(cvy_world_replace_types(r.world[0], CVY_TYPES(&without_addressee)), CVY_ERROR_TYPE);
    assert_logged(&r.errors, CVY_ERROR_TYPE, "Poke", "addressee");

    assert_ok(cvy_world_send(r.world[0], Nudge_posted, {0}));
    assert_int_equal(cvy_world_replace_types(r.world[0], CVY_TYPES(CVY_TYPE(Nudge))), CVY_ERROR_TYPE);
    assert_logged(&r.errors, CVY_ERROR_TYPE, "Nudge_posted", "new name");
    rig_exchange(&r);
    rig_close(&r);
}

static bool migrate_in_old_code(void *value, const cvy_old_value *old, void *context)
{
    (void)value, (void)old, (void)context;
    return false;
}

static bool migrate_in_new_code(void *value, const cvy_old_value *old, void *context)
{
    (void)value, (void)old, (void)context;
    return true;
}

WORLD_TEST(claiming_a_migrate_hook_claims_it_for_the_events_under_way)
{
    rig old, r;
    const cvy_entity walker = start_pokes(&old, test->workers);
    cvy_type before = *CVY_TYPE(Nudge), after = before;
    before.migrate = migrate_in_old_code;
    after.migrate = migrate_in_new_code;
    cvy_shards_desc desc = idle_ring(test->workers);
    desc.events = CVY_TYPES(&before);
    rig_open(&r, desc);
    for (size_t i = 0; i < RIG_WORLDS; i++) {
        assert_ok(cvy_claim_hooks_type(r.world[i], &after));
    }
    load_everywhere(&r, &old, NULL);
    finish_pokes(&r, walker, CVY_TYPE(Nudge), CVY_TYPE(Nudge_posted));
}

WORLD_TEST_AT(a_reload_that_runs_out_of_memory_leaves_the_events_as_they_were, 1)
{
    rig r;
    const cvy_entity walker = start_pokes(&r, test->workers);
    cvy_result result = CVY_ERROR_MEMORY;
    for (size_t nth = 1; result; nth++) {
        counting_allocator_fail_from(&r.memory, nth);
        result = cvy_world_replace_types(r.world[1], CVY_TYPES(CVY_TYPE(Nudge)));
        counting_allocator_fail_from(&r.memory, 0);
        if (result) {
            assert_logged(&r.errors, CVY_ERROR_MEMORY, "memory");
        }
    }
    replace_everywhere(&r, CVY_TYPES(CVY_TYPE(Nudge)));
    finish_pokes(&r, walker, CVY_TYPE(Nudge), CVY_TYPE(Nudge_posted));
}

static void poke_friends(cvy_batch *batch)
{
    const Friend *friends = cvy_read(batch, Friend);
    for (size_t i = 0; i < batch->count; i++) {
        cvy_post(batch, Poke, {friends[i].entity, 0, 1});
    }
}

static void nudge_friends(cvy_batch *batch)
{
    const Friend *friends = cvy_read(batch, Friend);
    for (size_t i = 0; i < batch->count; i++) {
        cvy_post(batch, Nudge, {3, 2, 0, friends[i].entity});
    }
}

WORLD_TEST(a_reloaded_system_posts_the_new_type)
{
    rig r;
    rig_open(&r, idle_ring(test->workers));
    const cvy_entity walker = spawn_walker(r.world[0], 1);
    cvy_spawn(r.world[0], CVY_VALUE(Friend, {walker}));
    ask_to_migrate(r.world[0], walker, 1);
    rig_exchange(&r);
    ask_to_migrate(r.world[1], counterpart(r.world[1], r.world[0], walker), 2);
    const cvy_system system = cvy_system_create(
        r.world[0], &(cvy_system_desc){.name = "poke",
                                       .each = poke_friends,
                                       .terms = CVY_TERMS(CVY_READ(Friend), CVY_POST(Poke))});
    assert_ok(cvy_shards_step(r.shards, 1));
    replace_everywhere(&r, CVY_TYPES(CVY_TYPE(Nudge), CVY_TYPE(Nudge_posted)));
    assert_ok(cvy_system_replace(r.world[0], system,
                                 &(cvy_system_desc){.each = nudge_friends,
                                                    .terms = CVY_TERMS(CVY_READ(Friend), CVY_POST(Nudge)),
                                                    .redeclare = true}));
    assert_ok(cvy_shards_run(r.shards, NULL, 1));
    finish_pokes(&r, walker, CVY_TYPE(Nudge), CVY_TYPE(Nudge_posted));
}
