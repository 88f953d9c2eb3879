/* Parcels of many entities: those that parallel systems change, and those that wander between worlds. */
#include "parcels/sample.h"
#include "support/suite.h"

#include <string.h>

CVY_TAG(Leaving);

static void live_and_die(cvy_batch *batch)
{
    Place *place = cvy_write(batch, Place);
    const cvy_id *id = cvy_read(batch, cvy_id);
    for (size_t i = 0; i < batch->count; i++) {
        const cvy_entity entity = batch->entities[i];
        cvy_random random = cvy_random_stream(3, batch->tick, id[i].value);
        switch (cvy_random_below(&random, 6)) {
        case 0:
            cvy_defer_destroy(batch->commands, entity);
            break;
        case 1:
            cvy_defer_spawn(batch->commands, CVY_ZERO(cvy_id), CVY_ZERO(Seen), CVY_ZERO(Place),
                            CVY_VALUE(Odd, {.which = 1, .as.other = entity}));
            break;
        case 2:
            cvy_defer_set(batch->commands, entity, Lamp, {place[i].x});
            break;
        case 3:
            cvy_defer_remove(batch->commands, entity, Seen);
            break;
        case 4:
            cvy_defer_add(batch->commands, entity, Seen);
            break;
        default:
            place[i].x++;
        }
    }
}

SINGLE_TEST(changes_from_a_parallel_merge_have_the_same_bytes_at_any_worker_count)
{
    enum {
        FRAMES = 3
    };
    static const int workers[] = {1, 2, 8};
    uint64_t checksums[COUNT_OF(workers)][FRAMES];
    for (size_t i = 0; i < COUNT_OF(workers); i++) {
        fixture *server = fixture_open(workers[i]);
        fixture *spectator = fixture_open(1);
        assert_ok(
            cvy_spawn_many(server->world, 6000, NULL, CVY_ZERO(cvy_id), CVY_ZERO(Seen), CVY_ZERO(Place)));
        cvy_system_create(
            server->world,
            &(cvy_system_desc){.terms = CVY_TERMS(CVY_WRITE(Place), CVY_READ(cvy_id)), .each = live_and_die});
        assert_ok(cvy_world_set_chaos(server->world, i)); /* so that the merge is cut in other places */
        cvy_endpoint *out = sample_endpoint(server->world);
        cvy_endpoint *in = sample_endpoint(spectator->world);
        for (size_t frame = 0; frame < FRAMES; frame++) {
            cvy_parcel parcel;
            assert_ok(cvy_world_step(server->world, 1));
            assert_ok(cvy_parcel_make(out, CVY_PARCEL_CHANGES, &parcel));
            assert_ok(cvy_parcel_apply(in, parcel.bytes, parcel.size));
            memcpy(&checksums[i][frame], (const char *)parcel.bytes + parcel.size - 8, 8);
        }
        assert_ok(cvy_parcel_check(in));
        assert_memory_equal(checksums[i], checksums[0], sizeof checksums[0]);
        fixture_close(server);
        fixture_close(spectator);
    }
}

enum {
    WANDERERS = 120,
    LANDS = 3
};

/* The ids that a wanderer refers to. A parent has a lower id, or is none. */
static uint64_t target_of(uint64_t id, uint64_t which)
{
    cvy_random random = cvy_random_stream(which, 0, id);
    return which ? 1 + cvy_random_below(&random, WANDERERS) : cvy_random_below(&random, id);
}

static void spawn_wanderers(cvy_world *world)
{
    cvy_entity all[1 + WANDERERS] = {0};
    assert_ok(cvy_spawn_many(world, WANDERERS, all + 1, CVY_ZERO(cvy_id)));
    for (uint64_t id = 1; id <= WANDERERS; id++) {
        Friend friends[] = {{1, all[target_of(id, 1)]}, {2, 0}, {3, all[id]}};
        const Boxed box = boxed((int32_t)id, all[target_of(id, 2)]);
        assert_ok(cvy_set_parent(world, all[id], all[target_of(id, 0)]));
        assert_ok(cvy_set(world, all[id], Friends, CVY_ITEMS(friends, 3)));
        assert_ok(cvy_set_from(world, all[id], Boxed, &box));
        assert_ok(cvy_set(world, all[id], Aim, {all[target_of(id, 3)], 0}));
        assert_ok(cvy_set(world, all[id], Leash, {all[target_of(id, 4)]}));
    }
}

/* Each reference is to the one entity or stand-in that has the right id in this world. */
static void assert_wanderer(cvy_world *world, uint64_t id)
{
    const cvy_entity entity = cvy_find_id(world, id);
    const cvy_entity references[] = {
        cvy_get_links(world, entity).parent, cvy_items(cvy_get(world, entity, Friends))[0].who,
        cvy_get(world, entity, Boxed)->maker, cvy_get(world, entity, Aim)->target,
        cvy_get(world, entity, Leash)->owner};
    for (size_t i = 0; i < COUNT_OF(references); i++) {
        assert_int_equal(id_of(world, references[i]), target_of(id, i));
        assert_int_equal(references[i], cvy_find_id(world, target_of(id, i)));
    }
    assert_int_equal(*cvy_get(world, entity, Boxed)->number, id);
}

SINGLE_TEST(references_hold_wherever_entities_wander)
{
    fixture *lands[LANDS];
    cvy_endpoint *borders[LANDS];
    for (size_t i = 0; i < LANDS; i++) {
        lands[i] = fixture_open(1);
        sample_endpoint(lands[i]->world); /* so that the world meets the types */
        const cvy_query leaving = cvy_query_create(lands[i]->world, CVY_TERMS(CVY_WITH(Leaving)));
        borders[i] = cvy_endpoint_create(lands[i]->world, &(cvy_endpoint_desc){.query = leaving});
    }
    spawn_wanderers(lands[0]->world);
    size_t homes[1 + WANDERERS] = {0};
    cvy_random random = cvy_random_stream(5, 0, 0);
    for (int round = 0; round < 60; round++) {
        const size_t from = (size_t)cvy_random_below(&random, LANDS);
        const size_t to = (size_t)cvy_random_below(&random, LANDS);
        const uint64_t share = 1 + cvy_random_below(&random, 4);
        for (uint64_t id = 1; id <= WANDERERS; id++) {
            if (homes[id] == from && !cvy_random_below(&random, share)) {
                assert_ok(cvy_add(lands[from]->world, cvy_find_id(lands[from]->world, id), Leaving));
                homes[id] = to;
            }
        }
        cvy_parcel parcel;
        cvy_world *host = lands[to]->world;
        assert_ok(cvy_parcel_make(borders[from], CVY_PARCEL_MOVE, &parcel));
        assert_ok(cvy_world_step(lands[from]->world, 1));
        assert_ok(cvy_parcel_apply(borders[to], parcel.bytes, parcel.size));
        assert_ok(cvy_remove_all(host, cvy_query_create(host, CVY_TERMS(CVY_WITH(Leaving))), Leaving));
        size_t present = 0;
        for (size_t i = 0; i < LANDS; i++) {
            present += cvy_query_count(lands[i]->world, cvy_query_create(lands[i]->world, NULL));
            assert_ok(cvy_world_validate(lands[i]->world));
        }
        assert_int_equal(present, WANDERERS);
        for (uint64_t id = 1; id <= WANDERERS; id++) {
            assert_wanderer(lands[homes[id]]->world, id);
        }
    }
    for (size_t i = 0; i < LANDS; i++) {
        fixture_close(lands[i]);
    }
}
