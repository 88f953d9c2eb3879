/* Bad descriptors, requests and calls, and messages that a carrier has damaged. */
#include "shards/rig.h"

#define assert_not_made(desc, ...)                                                                           \
    do {                                                                                                     \
        rig refused;                                                                                         \
        rig_init(&refused);                                                                                  \
        assert_false(rig_start(&refused, desc));                                                             \
        assert_logged(&refused.errors, __VA_ARGS__);                                                         \
        rig_close(&refused);                                                                                 \
    } while (0)

static size_t list_the_next(uint32_t shard, uint32_t count, uint32_t *out, void *wraps)
{
    out[0] = wraps ? (shard + 1) % count : shard + 1;
    return 1;
}

SINGLE_TEST(a_bad_descriptor_is_refused)
{
    assert_not_made((cvy_shards_desc){0}, CVY_ERROR_ARGUMENT, "count of zero");
    assert_not_made((cvy_shards_desc){.count = CVY_MAX_SHARDS + 1}, CVY_ERROR_LIMIT, "CVY_MAX_SHARDS");
    assert_not_made((cvy_shards_desc){.count = CVY_MAX_NEIGHBOURS + 2}, CVY_ERROR_LIMIT,
                    "CVY_MAX_NEIGHBOURS");
    assert_not_made(((cvy_shards_desc){.count = 2, .workers = 1, .pool = cvy_world_pool(world)}),
                    CVY_ERROR_ARGUMENT, "both");
    assert_not_made(((cvy_shards_desc){.count = 2, .carrier = &(cvy_carrier){0}}), CVY_ERROR_ARGUMENT,
                    "carrier");
    assert_not_made(((cvy_shards_desc){.count = 3, .neighbours = list_the_next}), CVY_ERROR_ARGUMENT,
                    "shard 2 lists 3", "only 3");
    assert_not_made(((cvy_shards_desc){.count = 3, .neighbours = list_the_next, .context = test}),
                    CVY_ERROR_ARGUMENT, "shard 0 lists 1", "in turn");
    assert_not_made(((cvy_shards_desc){.count = 2, .ghosts = &(cvy_types){(const cvy_type *[]){NULL}, 1}}),
                    CVY_ERROR_ARGUMENT, "`ghosts`", "null");
    assert_not_made(((cvy_shards_desc){.count = 2, .events = CVY_TYPES(CVY_TYPE(Walker))}), CVY_ERROR_TYPE,
                    "Walker", "addressee");
}

static void do_nothing(cvy_batch *batch)
{
    (void)batch;
}

static void create_meddler(cvy_world *world, uint32_t shard, void *context)
{
    (void)shard, (void)context;
    cvy_system_create(world, &(cvy_system_desc){.name = "meddle",
                                                .terms = CVY_TERMS(CVY_WITH(cvy_ghost), CVY_WRITE(Walker)),
                                                .each = do_nothing});
}

SINGLE_TEST(a_system_that_writes_ghosts_is_refused)
{
    cvy_shards_desc desc = idle_ring(1);
    desc.create = create_meddler;
    assert_not_made(desc, CVY_ERROR_ACCESS, "meddle", "Walker", "read-only");
}

WORLD_TEST(a_bad_request_is_named_and_the_others_are_carried_out)
{
    rig r;
    rig_open(&r, idle_ring(test->workers));
    const cvy_entity lost = spawn_walker(r.world[0], 1), sound = spawn_walker(r.world[0], 2);
    ask_to_migrate(r.world[0], lost, 2);
    ask_to_migrate(r.world[0], sound, 1);
    ask_to_mirror(r.world[0], lost, 1);
    assert_fails(&r, cvy_shards_exchange(r.shards, CVY_ALL_CARGO), CVY_ERROR_ARGUMENT,
                 "shard 0:", "to shard 2", "no neighbour");
    assert_int_equal(count_owned(r.world[0]), 1);
    assert_int_equal(count_owned(r.world[1]), 1);

    ask_to_migrate(r.world[1], counterpart(r.world[1], r.world[0], lost), 2);
    assert_fails(&r, cvy_shards_exchange(r.shards, CVY_ALL_CARGO), CVY_ERROR_ACCESS,
                 "shard 1:", "another shard owns it");
    rig_exchange(&r);
    rig_close(&r);
}

CVY_TAG(Stranger);

WORLD_TEST_AT(a_migrant_with_a_type_that_its_new_shard_lacks_is_named, 2)
{
    rig r;
    rig_open(&r, idle_ring(test->workers));
    ask_to_migrate(r.world[0], cvy_spawn(r.world[0], CVY_ZERO(Stranger)), 1);
    assert_fails(&r, cvy_shards_exchange(r.shards, CVY_MIGRANTS), CVY_ERROR_TYPE, "shard 1:", "Stranger");
    rig_close(&r);
}

typedef struct Partial {
    uint64_t declared, forgotten;
} Partial;
CVY_COMPONENT(Partial, .fields = CVY_FIELDS(CVY_FIELD(Partial, declared, CVY_U64)));

WORLD_TEST_AT(a_migrant_that_would_lose_a_member_stays, 2)
{
    rig r;
    rig_open(&r, idle_ring(test->workers));
    ask_to_migrate(r.world[0], cvy_spawn(r.world[0], CVY_VALUE(Partial, {1, 2})), 1);
    assert_fails(&r, cvy_shards_exchange(r.shards, CVY_MIGRANTS), CVY_ERROR_TYPE, "shard 0:", "Partial");
    assert_int_equal(count_owned(r.world[0]), 1);
    rig_close(&r);
}

static void fail_or_nest(cvy_world *world, uint32_t shard, void *part, void *shards)
{
    (void)part;
    if (shard == 2 && shards) {
        CHECK(cvy_shards_exchange(shards, CVY_GHOSTS) == CVY_ERROR_BUSY);
    } else if (shard == 2) {
        cvy_world_fail(world, "the model gives up");
    }
}

static void overwrite(void *total, const void *part, void *context)
{
    (void)context;
    *(int *)total = *(const int *)part;
}

WORLD_TEST(a_bad_call_is_refused_and_the_shards_go_on)
{
    rig r;
    rig_open(&r, idle_ring(test->workers));
    int total = 5;
    assert_int_not_equal(cvy_shards_each(r.shards, &(cvy_shards_each_desc){fail_or_nest, NULL, sizeof total,
                                                                           overwrite, &total}),
                         CVY_OK);
    assert_error(&r, cvy_world_error(r.world[2], NULL), "shard 2:", "the model gives up");
    assert_int_equal(total, 5);
    cvy_shards_each(r.shards, &(cvy_shards_each_desc){.each = fail_or_nest, .context = r.shards});
    assert_error(&r, CVY_ERROR_BUSY, "cvy_shards_exchange");
    assert_fails(&r, cvy_shards_each(r.shards, &(cvy_shards_each_desc){0}), CVY_ERROR_ARGUMENT, "`each`");
    assert_fails(&r, cvy_shards_each(r.shards, &(cvy_shards_each_desc){.each = fail_or_nest, .size = 4}),
                 CVY_ERROR_ARGUMENT, "`combine`");
    assert_fails(&r, cvy_shards_exchange(r.shards, 8), CVY_ERROR_ARGUMENT, "cvy_cargo");
    assert_fails(&r, cvy_shards_hold(r.shards, 0, false), CVY_ERROR_ARGUMENT, "no carrier");
    const cvy_result unnamed = cvy_shards_run(r.shards, "nowhere", 1);
    assert_int_not_equal(unnamed, CVY_OK);
    assert_errors(&r, unnamed, "no group is named nowhere");

    cvy_modify_resource(r.world[1], cvy_shard)->index = 3;
    assert_fails(&r, cvy_shards_exchange(r.shards, CVY_GHOSTS), CVY_ERROR_ARGUMENT, "shard 1:", "wrong save");
    rig_close(&r);
}

/* A carrier for one of two shards. It keeps what that sends, or gives it what the test has put here. */
typedef struct wire {
    char bytes[1024];
    size_t size;
    cvy_result result, failure;
} wire;

static cvy_result carry(const cvy_message *outgoing, size_t outgoing_count, cvy_message *incoming,
                        size_t incoming_count, void *context)
{
    wire *self = context;
    CHECK(outgoing_count == 1 && incoming_count == 1 && incoming->from == outgoing->to);
    if (outgoing->from == 0 && CHECK(outgoing->size && outgoing->size <= sizeof self->bytes)) {
        self->size = outgoing->size;
        memcpy(self->bytes, outgoing->bytes, self->size);
    } else {
        incoming->bytes = self->bytes;
        incoming->size = self->size;
    }
    return self->result;
}

static cvy_result gather(void *parts, size_t size, void *context)
{
    (void)parts, (void)size;
    return ((wire *)context)->result;
}

static void note_failure(cvy_result code, const char *message, void *context)
{
    CHECK(*message);
    ((wire *)context)->failure = code;
}

static void open_end(rig *self, wire *line, uint32_t shard)
{
    const cvy_carrier carrier = {carry, gather, note_failure, line};
    cvy_shards_desc desc = idle_ring(1);
    desc.count = 2;
    desc.carrier = &carrier;
    rig_open(self, desc);
    assert_ok(cvy_shards_hold(self->shards, shard, true));
    assert_null(self->shards->shard[1 - shard].world);
    self->world[shard] = self->shards->shard[shard].world;
}

static wire message_with_all_cargo(void)
{
    wire line = {0};
    rig r;
    open_end(&r, &line, 0);
    const cvy_entity migrant = spawn_walker(r.world[0], 1), mirrored = spawn_walker(r.world[0], 2);
    ask_to_migrate(r.world[0], migrant, 1);
    ask_to_mirror(r.world[0], mirrored, 1);
    cvy_world_send(r.world[0], Poke_posted, {migrant, mirrored, 3});
    rig_exchange(&r);
    assert_ok(cvy_shards_hold(r.shards, 0, false));
    assert_null(r.shards->shard[0].world);
    rig_close(&r);
    return line;
}

SINGLE_TEST(a_carried_message_counts_only_in_its_own_exchange)
{
    wire line = message_with_all_cargo();
    rig r;
    open_end(&r, &line, 1);
    rig_exchange(&r);
    assert_int_equal(count_owned(r.world[1]), 1);
    assert_non_null(cvy_world_receive(r.world[1], Poke, NULL));
    assert_fails(&r, cvy_shards_exchange(r.shards, CVY_ALL_CARGO), CVY_ERROR_FORMAT, "from shard 0",
                 "another exchange");
    assert_int_equal(line.failure, CVY_ERROR_FORMAT);

    line.result = CVY_ERROR_LIMIT;
    assert_fails(&r, cvy_shards_exchange(r.shards, CVY_ALL_CARGO), CVY_ERROR_LIMIT, "carrier");
    assert_refused(&r, cvy_shards_hash(r.shards), CVY_ERROR_LIMIT, "carrier");
    rig_close(&r);
}

SINGLE_TEST(a_truncated_message_is_refused_and_a_corrupt_one_leaves_a_valid_world)
{
    const wire sound = message_with_all_cargo();
    for (size_t at = 1; at < sound.size; at++) {
        wire line = sound;
        rig r;
        line.size = at;
        open_end(&r, &line, 1);
        assert_fails(&r, cvy_shards_exchange(r.shards, CVY_ALL_CARGO), CVY_ERROR_FORMAT, "truncated");
        assert_int_equal(cvy_world_count(r.world[1]), 0);
        rig_close(&r);

        line = sound;
        line.bytes[at] ^= 0x41;
        open_end(&r, &line, 1);
        const cvy_result result = cvy_shards_exchange(r.shards, CVY_ALL_CARGO);
        assert_int_equal(result != CVY_OK, r.errors.count != 0);
        r.errors.count = 0;
        rig_close(&r);
    }
}
