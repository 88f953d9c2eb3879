/* Ants wander over a ring or a grid of shards, and write to others that they met long ago. The model counts
 * what is sent and what arrives, and knows nothing of how it travels. */
#include "shards/rig.h"

#include <stdlib.h>

enum {
    RING_SHARDS = 9,
    GRID_WIDTH = 4,
    GRID_SHARDS = GRID_WIDTH * 3,
    ANTS_IN_A_SHARD = 4,
    WRITING_STEPS = 90,
    MOST_STEPS_TO_ARRIVE = 400
};

typedef struct Ant {
    cvy_entity friend;
    uint64_t friend_id, is_mortal, friend_is_mortal;
} Ant;
CVY_COMPONENT(Ant, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Ant, friend), CVY_FIELD(Ant, friend_id, CVY_U64),
                                        CVY_FIELD(Ant, is_mortal, CVY_U64),
                                        CVY_FIELD(Ant, friend_is_mortal, CVY_U64)));

typedef struct Letter {
    cvy_entity to;
    uint64_t to_id, text; /* the text is random, or zero for a mortal */
} Letter;
CVY_POSTABLE(Letter, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Letter, to), CVY_FIELD(Letter, to_id, CVY_U64),
                                          CVY_FIELD(Letter, text, CVY_U64)));

typedef struct Tally {
    uint64_t sent, received;
    uint64_t texts; /* the sum of those sent, less that of those received */
} Tally;
CVY_COMPONENT(Tally);

typedef struct colony {
    bool is_grid;
    bool marches;         /* always to the first neighbour */
    bool has_mortals;     /* every other ant, which leaves a child where it dies */
    uint64_t pace;        /* an ant moves in this many of 16 steps */
    uint64_t event_steps; /* events are exchanged in one of this many steps */
    uint64_t seed;
} colony;

static size_t list_colony_neighbours(uint32_t shard, uint32_t count, uint32_t *out, void *context)
{
    if (!((const colony *)context)->is_grid) {
        out[0] = (shard + 1) % count;
        out[1] = (shard + count - 1) % count;
        return 2;
    }
    out[0] = shard % GRID_WIDTH < GRID_WIDTH - 1 ? shard + 1 : shard;
    out[1] = shard % GRID_WIDTH ? shard - 1 : shard;
    out[2] = shard + GRID_WIDTH < count ? shard + GRID_WIDTH : shard;
    out[3] = shard >= GRID_WIDTH ? shard - GRID_WIDTH : shard;
    return 4;
}

static void wander(cvy_batch *batch)
{
    const colony *model = batch->context;
    const cvy_shard here = *cvy_read_resource(batch, cvy_shard);
    uint32_t beside[4];
    const size_t ways = list_colony_neighbours(here.index, here.count, beside, batch->context);
    Tally *tally = cvy_write_resource(batch, Tally);
    Ant *ant = cvy_write(batch, Ant);
    const cvy_id *id = cvy_read(batch, cvy_id);
    for (size_t i = 0; i < batch->count; i++) {
        cvy_random random = cvy_random_stream(model->seed, here.exchanges, id[i].value);
        if (!ant[i].friend_id || !cvy_random_below(&random, 60)) {
            const size_t met = (size_t)cvy_random_below(&random, (uint32_t)batch->count);
            ant[i] = (Ant){batch->entities[met], id[met].value, ant[i].is_mortal, ant[met].is_mortal};
        }
        if (here.exchanges < WRITING_STEPS) {
            const uint64_t text = ant[i].friend_is_mortal ? 0 : cvy_random_next(&random);
            cvy_post(batch, Letter, {ant[i].friend, ant[i].friend_id, text});
            tally->sent++;
            tally->texts += text;
        }
        const uint32_t next = beside[model->marches ? 0 : cvy_random_below(&random, (uint32_t)ways)];
        if (ant[i].is_mortal && !cvy_random_below(&random, 12)) {
            cvy_defer_destroy(batch->commands, batch->entities[i]);
            cvy_defer_spawn(batch->commands, CVY_ZERO(cvy_id), CVY_VALUE(Ant, {.is_mortal = true}));
        } else if (cvy_random_below(&random, 16) < model->pace) {
            cvy_migrate(batch, batch->entities[i], next);
        } else if (!cvy_random_below(&random, 4)) {
            cvy_mirror_entity(batch, batch->entities[i], next);
        }
    }
}

static void read_letters(cvy_batch *batch)
{
    Tally *tally = cvy_write_resource(batch, Tally);
    size_t count = 0;
    const Letter *letter = cvy_receive(batch, Letter, &count);
    for (size_t i = 0; i < count; i++) {
        CHECK(cvy_lookup(batch, letter[i].to, Ant) &&
              cvy_lookup(batch, letter[i].to, cvy_id)->value == letter[i].to_id);
        tally->received++;
        tally->texts -= letter[i].text;
    }
}

static void create_colony_systems(cvy_world *world, uint32_t shard, void *context)
{
    (void)shard;
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "read letters",
                                 .terms = CVY_TERMS(CVY_RECEIVE(Letter), CVY_WRITE_RESOURCE(Tally),
                                                    CVY_LOOKUP(Ant), CVY_LOOKUP(cvy_id)),
                                 .run = read_letters,
                             });
    cvy_system_create(world,
                      &(cvy_system_desc){
                          .name = "wander",
                          .terms = CVY_TERMS(CVY_WRITE(Ant), CVY_READ(cvy_id), CVY_POST(Letter),
                                             CVY_WRITE_RESOURCE(Tally), CVY_READ_RESOURCE(cvy_shard),
                                             CVY_SEND(cvy_migrate_request), CVY_SEND(cvy_mirror_request)),
                          .each = wander,
                          .context = context,
                      });
}

static void open_colony(rig *self, colony *model, int workers)
{
    rig_open(self, (cvy_shards_desc){.count = model->is_grid ? GRID_SHARDS : RING_SHARDS,
                                     .workers = workers,
                                     .create = create_colony_systems,
                                     .neighbours = list_colony_neighbours,
                                     .context = model,
                                     .events = CVY_TYPES(CVY_TYPE(Letter))});
    for (uint32_t shard = 0; shard < self->shards->count; shard++) {
        cvy_world *world = self->shards->shard[shard].world;
        cvy_set_resource(world, Tally, {0});
        for (int i = 0; i < ANTS_IN_A_SHARD; i++) {
            cvy_spawn(world, CVY_ZERO(cvy_id), CVY_VALUE(Ant, {.is_mortal = model->has_mortals && i % 2}));
        }
    }
}

static void run_colony(rig *self, const colony *model, int steps)
{
    for (int step = 0; step < steps; step++) {
        const bool has_events =
            cvy_get_resource(self->world[0], cvy_shard)->exchanges % model->event_steps == 0;
        assert_ok(cvy_shards_run(self->shards, NULL, 1));
        assert_ok(cvy_shards_exchange(self->shards, has_events ? CVY_ALL_CARGO : CVY_MIGRANTS | CVY_GHOSTS));
    }
}

static Tally total_tally(const rig *self, uint64_t *undelivered)
{
    Tally total = {0};
    *undelivered = 0;
    for (const cvy_shard_info *info = self->shards->shard; info < self->shards->shard + self->shards->count;
         info++) {
        const Tally part = *cvy_get_resource(info->world, Tally);
        total = (Tally){total.sent + part.sent, total.received + part.received, total.texts + part.texts};
        *undelivered += info->undelivered;
    }
    return total;
}

/* The ants go on wandering while the last letters are under way, unless they are as fast as those. */
static void assert_every_letter_is_accounted_for(colony model, int workers)
{
    rig r;
    open_colony(&r, &model, workers);
    run_colony(&r, &model, WRITING_STEPS);
    model.pace = model.pace * model.event_steps < 16 ? model.pace : 0;
    uint64_t undelivered = 0;
    Tally total = total_tally(&r, &undelivered);
    for (int step = 0; step < MOST_STEPS_TO_ARRIVE && total.received + undelivered < total.sent; step++) {
        run_colony(&r, &model, 1);
        total = total_tally(&r, &undelivered);
    }
    assert_int_equal(total.sent, WRITING_STEPS * ANTS_IN_A_SHARD * r.shards->count);
    assert_int_equal(total.received + undelivered, total.sent);
    assert_int_equal(total.texts, 0);
    assert_int_equal(undelivered != 0, model.has_mortals);
    rig_close(&r);
}

SINGLE_TEST(every_event_reaches_a_wanderer_once)
{
    assert_every_letter_is_accounted_for((colony){.pace = 4, .event_steps = 1, .seed = 1}, 1);
    assert_every_letter_is_accounted_for((colony){.is_grid = true, .pace = 8, .event_steps = 1, .seed = 2},
                                         2);
}

SINGLE_TEST(every_event_reaches_one_that_marches_round_the_ring)
{
    assert_every_letter_is_accounted_for((colony){.marches = true, .pace = 10, .event_steps = 1, .seed = 3},
                                         1);
    assert_every_letter_is_accounted_for((colony){.marches = true, .pace = 16, .event_steps = 1, .seed = 4},
                                         1);
}

SINGLE_TEST(every_event_reaches_one_that_has_outrun_events_for_a_time)
{
    assert_every_letter_is_accounted_for((colony){.pace = 16, .event_steps = 4, .seed = 5}, 1);
    assert_every_letter_is_accounted_for((colony){.is_grid = true, .pace = 12, .event_steps = 3, .seed = 6},
                                         1);
}

SINGLE_TEST(only_events_for_wanderers_that_died_are_undelivered)
{
    assert_every_letter_is_accounted_for(
        (colony){.has_mortals = true, .pace = 5, .event_steps = 1, .seed = 7}, 8);
    assert_every_letter_is_accounted_for(
        (colony){.is_grid = true, .has_mortals = true, .pace = 6, .event_steps = 2, .seed = 8}, 1);
}

static void move_colony(const rig *from, const rig *to)
{
    for (uint32_t shard = 0; shard < from->shards->count; shard++) {
        cvy_world *world = from->shards->shard[shard].world;
        const size_t size = cvy_world_save_memory(world, NULL, 0);
        void *bytes = malloc(size);
        cvy_world_save_memory(world, bytes, size);
        assert_ok(cvy_world_load_memory(to->shards->shard[shard].world, bytes, size, NULL));
        free(bytes);
    }
}

SINGLE_TEST(events_under_way_and_the_directory_survive_a_save)
{
    colony model = {.is_grid = true, .has_mortals = true, .pace = 6, .event_steps = 2, .seed = 9};
    rig steady;
    open_colony(&steady, &model, 1);
    run_colony(&steady, &model, 20);
    for (int workers = 2; workers <= 8; workers *= 2) {
        rig loaded;
        open_colony(&loaded, &model, workers);
        move_colony(&steady, &loaded);
        run_colony(&steady, &model, 15);
        run_colony(&loaded, &model, 15);
        assert_int_equal(cvy_shards_hash(loaded.shards), cvy_shards_hash(steady.shards));
        rig_close(&loaded);
    }
    rig_close(&steady);
}

static size_t size_of_saves(const rig *self)
{
    size_t size = 0;
    for (uint32_t shard = 0; shard < self->shards->count; shard++) {
        size += cvy_world_save_memory(self->shards->shard[shard].world, NULL, 0);
    }
    return size;
}

/* Some 900 ants die between the two measures, most of them abroad. Their entries would take 40 kB. */
SINGLE_TEST(the_directory_forgets_the_dead)
{
    colony model = {.has_mortals = true, .pace = 8, .event_steps = 1, .seed = 10};
    rig r;
    open_colony(&r, &model, 1);
    run_colony(&r, &model, 200);
    const size_t early = size_of_saves(&r);
    run_colony(&r, &model, 600);
    assert_in_range(size_of_saves(&r), 1, early + 10000);
    rig_close(&r);
}
