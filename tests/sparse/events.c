/* A local system hears each event once, however often its tick is run again. */
#include "sparse/types.h"

/* With padding, and a member that is no field. */
typedef struct {
    uint8_t note;
    cvy_entity source;
    int volume;
} Sound;
CVY_COMPONENT(Sound, .fields = CVY_FIELDS(CVY_FIELD(Sound, note, CVY_U8), CVY_ENTITY_FIELD(Sound, source)));

/* The notes to send in each tick, as letters. A test changes them to mispredict. */
typedef struct score {
    const char *ticks[8];
    int volume;
} score;

typedef struct ear {
    char heard[64];
    cvy_entity source;
} ear;

static void play(cvy_batch *batch)
{
    score *music = batch->context;
    for (const char *note = music->ticks[batch->tick % 8]; note && *note; note++) {
        Sound sound;
        memset(&sound, ++music->volume, sizeof sound);
        sound.note = (uint8_t)*note;
        sound.source = 0;
        cvy_send_many(batch, Sound, &sound, 1);
    }
}

static void listen(cvy_batch *batch)
{
    ear *self = batch->context;
    size_t count = 0;
    const Sound *sounds = cvy_receive(batch, Sound, &count);
    for (size_t i = 0; i < count && CHECK(strlen(self->heard) + 1 < sizeof self->heard); i++) {
        self->heard[strlen(self->heard)] = (char)sounds[i].note;
        self->source = sounds[i].source;
    }
}

static void make_player(cvy_world *world, score *music, cvy_group group)
{
    SYSTEM(world, .terms = CVY_TERMS(CVY_SEND(Sound)), .run = play, .context = music, .group = group);
}

static cvy_system make_listener(cvy_world *world, ear *self, bool local, cvy_group group)
{
    return SYSTEM(world, .terms = CVY_TERMS(CVY_RECEIVE(Sound)), .run = listen, .context = self,
                  .local = local, .group = group);
}

static void step_times(cvy_world *world, int count)
{
    while (count--) {
        assert_steps(world);
    }
}

#define assert_heard(self, notes)                                                                            \
    do {                                                                                                     \
        assert_string_equal((self)->heard, notes);                                                           \
        memset((self)->heard, 0, sizeof(self)->heard);                                                       \
    } while (0)

WORLD_TEST(a_replay_is_silent_to_local_systems_and_heard_again_by_the_others)
{
    score music = {.ticks = {"a", "bb", "a", "c"}};
    ear client = {0}, second = {0}, game = {0};
    make_player(world, &music, 0);
    make_listener(world, &client, true, 0);
    make_listener(world, &second, true, CVY_PRESENTATION);
    make_listener(world, &game, false, 0);
    cvy_snapshot *snapshot = snapshot_of(world);
    for (int frames = 2; frames <= 4; frames++) {
        assert_ok(cvy_snapshot_restore(world, snapshot));
        assert_ok(frames == 3 ? cvy_world_trim(world) : CVY_OK);
        step_times(world, frames);
    }
    assert_heard(&client, "abbac");
    assert_heard(&second, "abbac");
    assert_heard(&game, "abbabbaabbac");
}

WORLD_TEST(a_corrected_tick_gives_only_what_no_earlier_run_of_it_gave)
{
    const char *const runs[][2] = {{"aab", "aab"}, {"bac", "c"}, {"", ""}, {"caaab", "a"}, {"ddcc", "ddc"}};
    score music = {0};
    ear client = {0};
    make_player(world, &music, 0);
    make_listener(world, &client, true, 0);
    cvy_snapshot *snapshot = snapshot_of(world);
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        assert_ok(cvy_snapshot_restore(world, snapshot));
        music.ticks[0] = runs[i][0];
        assert_steps(world);
        assert_heard(&client, runs[i][1]);
    }
}

WORLD_TEST(an_event_that_moves_to_another_tick_is_heard_again)
{
    score music = {.ticks = {"a"}};
    ear client = {0};
    make_player(world, &music, 0);
    make_listener(world, &client, true, 0);
    cvy_snapshot *snapshot = snapshot_of(world);
    step_times(world, 2);
    assert_ok(cvy_snapshot_restore(world, snapshot));
    music = (score){.ticks = {"", "a"}};
    step_times(world, 2);
    assert_heard(&client, "aa");
}

WORLD_TEST(a_listener_ahead_of_the_sender_hears_each_event_once_in_a_ring_of_rollbacks)
{
    score music = {.ticks = {"a", "b", "c", "d", "e", "f", "g", "h"}};
    ear client = {0};
    make_listener(world, &client, true, CVY_INITIALIZATION);
    make_player(world, &music, 0);
    cvy_snapshot *ring[4];
    for (size_t i = 0; i < COUNT_OF(ring); i++) {
        ring[i] = cvy_snapshot_create(world);
    }
    for (size_t frame = 0; frame < 400; frame++) {
        const size_t from = frame < 3 ? frame : frame - 3;
        assert_ok(from == frame ? CVY_OK : cvy_snapshot_restore(world, ring[from % 4]));
        for (size_t again = from; again <= frame; again++) {
            assert_ok(cvy_snapshot_take(world, ring[again % 4]));
            assert_steps(world);
        }
        assert_heard(&client, frame ? music.ticks[(frame - 1) % 8] : "");
    }
}

WORLD_TEST(fixed_steps_count_events_by_their_own_tick_however_frames_divide_them)
{
    score music = {.ticks = {"a", "a", "b", "a", "c", "a"}};
    ear client = {0};
    make_player(world, &music, GROUP(world, .fixed_dt = 1));
    make_listener(world, &client, true, CVY_PRESENTATION);
    cvy_snapshot *snapshot = snapshot_of(world);
    assert_ok(cvy_world_step(world, 4));
    assert_heard(&client, "aaba");
    assert_ok(cvy_snapshot_restore(world, snapshot));
    step_times(world, 6);
    assert_heard(&client, "ca");
}

WORLD_TEST(the_events_of_overlapping_senders_are_heard_once_and_in_schedule_order)
{
    score parts[] = {{.ticks = {"ab"}}, {.ticks = {"a"}}, {.ticks = {"c"}}};
    ear client = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        make_player(world, &parts[i], 0);
    }
    make_listener(world, &client, true, 0);
    cvy_snapshot *snapshot = snapshot_of(world);
    assert_steps(world);
    assert_heard(&client, "abac");
    for (uint64_t seed = 0; seed < 4; seed++) {
        assert_ok(cvy_snapshot_restore(world, snapshot));
        assert_ok(cvy_world_set_chaos(world, seed));
        parts[0].ticks[0] = "d";
        parts[2].ticks[0] = "aae";
        assert_steps(world);
    }
    assert_heard(&client, "dae");
}

static void spawn_with_a_bang(cvy_batch *batch)
{
    if (!batch->tick) {
        cvy_send(batch, Sound, {'s', cvy_defer_spawn(batch->commands, CVY_VALUE(Number, {7})), 0});
    }
}

WORLD_TEST(an_event_about_a_pending_entity_is_heard_once_and_names_the_entity)
{
    ear client = {0};
    SYSTEM(world, .terms = CVY_TERMS(CVY_SEND(Sound)), .run = spawn_with_a_bang);
    make_listener(world, &client, true, CVY_INITIALIZATION);
    cvy_snapshot *snapshot = snapshot_of(world);
    step_times(world, 2);
    assert_heard(&client, "s");
    assert_value(world, client.source, Number, 7);

    assert_ok(cvy_snapshot_restore(world, snapshot));
    /* One more system changes the bits of the pending handle. */
    SYSTEM(world, .local = true, .run = do_nothing, .first = true);
    step_times(world, 2);
    assert_heard(&client, "");
}

WORLD_TEST(the_hosts_events_are_heard_once_whether_sent_before_the_snapshot_or_again_after_it)
{
    ear client = {0};
    make_listener(world, &client, true, 0);
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_world_send(world, Sound, {.note = 'a'}));
    assert_ok(cvy_snapshot_take(world, snapshot));
    for (int turn = 0; turn < 3; turn++) {
        assert_ok(cvy_world_send(world, Sound, {.note = 'b'}));
        assert_steps(world);
        assert_ok(cvy_world_send(world, Sound, {.note = 'b'}));
        assert_steps(world);
        assert_ok(cvy_snapshot_restore(world, snapshot));
    }
    assert_heard(&client, "abb");
}

WORLD_TEST(equal_events_on_both_sides_of_a_snapshot_are_counted_together)
{
    score music = {.ticks = {"a"}};
    ear client = {0};
    make_player(world, &music, 0);
    make_listener(world, &client, true, 0);
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_world_send(world, Sound, {.note = 'a'}));
    assert_ok(cvy_snapshot_take(world, snapshot));
    assert_steps(world);
    assert_heard(&client, "aa");
    assert_ok(cvy_snapshot_restore(world, snapshot));
    music.ticks[0] = "aa";
    assert_steps(world);
    assert_heard(&client, "a");
}

static void play_directly(cvy_batch *batch)
{
    cvy_world_send(batch->world, Sound, {.note = 'x'});
}

WORLD_TEST(what_an_exclusive_system_sends_through_the_world_is_heard_once)
{
    ear client = {0};
    SYSTEM(world, .exclusive = play_directly, .group = GROUP(world, .fixed_dt = 1));
    make_listener(world, &client, true, CVY_PRESENTATION);
    cvy_snapshot *snapshot = snapshot_of(world);
    assert_ok(cvy_world_step(world, 2));
    assert_ok(cvy_snapshot_restore(world, snapshot));
    step_times(world, 3);
    assert_heard(&client, "xxx");
}

static void count_glows(cvy_batch *batch)
{
    size_t count = 0;
    cvy_receive(batch, Glow, &count);
    *(size_t *)batch->context += count;
}

WORLD_TEST(local_events_are_neither_rewound_nor_compared)
{
    size_t glows = 0;
    SYSTEM(world, .local = true, .terms = CVY_TERMS(CVY_RECEIVE(Glow)), .run = count_glows,
           .context = &glows);
    assert_ok(cvy_world_send(world, Glow, {1}));
    cvy_snapshot *snapshot = snapshot_of(world);
    for (size_t turn = 1; turn < 4; turn++) {
        assert_steps(world);
        assert_int_equal(glows, turn);
        assert_ok(cvy_world_send(world, Glow, {1}));
        assert_ok(cvy_snapshot_restore(world, snapshot));
    }
}

WORLD_TEST(after_a_load_every_event_is_new)
{
    score music = {.ticks = {"a", "b"}};
    ear client = {0};
    make_player(world, &music, 0);
    make_listener(world, &client, true, 0);
    snapshot_of(world);
    char bytes[4096];
    const size_t size = cvy_world_save_memory(world, bytes, sizeof bytes);
    assert_in_range(size, 1, sizeof bytes);
    step_times(world, 2);
    assert_ok(cvy_world_load_memory(world, bytes, size, NULL));
    step_times(world, 2);
    assert_heard(&client, "abab");
}

WORLD_TEST(a_listener_may_come_and_go_and_events_do_not_pile_up)
{
    score music = {.ticks = {"aa", "b", "c", "d", "e", "f", "g", "h"}};
    ear client = {0};
    make_player(world, &music, 0);
    snapshot_of(world);
    step_times(world, 2);
    const cvy_system listener = make_listener(world, &client, true, 0);
    assert_steps(world);
    assert_heard(&client, "c");
    assert_ok(cvy_system_destroy(world, listener));
    step_times(world, 1024);
    assert_ok(cvy_world_trim(world));
    const size_t bytes = test->memory.live_bytes;
    step_times(world, 1024);
    assert_ok(cvy_world_trim(world));
    assert_in_range(test->memory.live_bytes, 0, bytes);
    make_listener(world, &client, true, 0);
    assert_steps(world);
    assert_heard(&client, "d");
}
