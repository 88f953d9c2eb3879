/* Two peers play the battle over a slow network, each on a different number of workers.
 *
 * A peer never waits for the other's input: it guesses that the last one still holds. When the real input
 * arrives and differs, it restores the snapshot of that frame and simulates the frames since then again. Once
 * both peers know all inputs up to a frame, they compare their hashes of it. */
#include "battle/example.h"
#include "battle/simulation.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_DELAY = 8,
    HISTORY = MOST_DELAY + 2, /* the frames that may be redone, the present one and the next */
    FRAMES_PER_INPUT = 6
};

typedef int8_t Input; /* a player marches the team west (-1) or east (1), or not at all */

typedef struct {
    Input of_team[TEAM_COUNT];
} Inputs;
CVY_COMPONENT(Inputs, .fields = CVY_FIELDS(CVY_FIELD(Inputs, of_team, CVY_I8)));

/* What a peer remembers of one frame. */
typedef struct {
    cvy_snapshot *snapshot; /* this and the hash are of the world before the frame */
    uint64_t hash;
    Inputs inputs;    /* the other team's may be a guess */
    uint64_t arrival; /* the frame at which the other peer gets this one's input */
} Record;

typedef struct {
    cvy_world *world;
    Team team;
    Record history[HISTORY];
    uint64_t confirmed; /* the first frame whose remote input has not arrived */
    Input guess;
    uint64_t rollbacks, deepest;
} Peer;

typedef struct {
    Peer peers[TEAM_COUNT];
    uint64_t delay;
    uint64_t compared; /* the peers agree on the world before this frame */
    bool desync;
    uint64_t faulty_frame;
} Match;

static void obey(cvy_batch *batch)
{
    Position *position = cvy_write(batch, Position);
    const Team *team = cvy_read(batch, Team);
    const Inputs *inputs = cvy_read_resource(batch, Inputs);
    const float red = (float)inputs->of_team[0] * batch->dt;
    const float blue = (float)inputs->of_team[1] * batch->dt;

    for (size_t i = 0; i < batch->count; i++) {
        position[i].x += team[i] ? blue : red;
    }
}

/* The bug that --desync gives to one peer: one point of health, for one unit, once. */
static void cheat(cvy_batch *batch)
{
    const Match *match = batch->context;
    if (batch->frame == match->faulty_frame && batch->first == 0) {
        cvy_write(batch, Health)->points++;
    }
}

static void create_systems(cvy_world *world, Example *example)
{
    (void)example;
    battle_create_systems(world);
    cvy_system_create(world,
                      &(cvy_system_desc){
                          .name = "obey",
                          .terms = CVY_TERMS(CVY_WRITE(Position), CVY_READ(Team), CVY_READ_RESOURCE(Inputs)),
                          .each = obey,
                          .first = true,
                      });
}

static Record *record_of(Peer *peer, uint64_t frame)
{
    return &peer->history[frame % HISTORY];
}

static void remember_world(Peer *peer)
{
    Record *record = record_of(peer, cvy_world_frame(peer->world));
    cvy_snapshot_take(peer->world, record->snapshot);
    record->hash = cvy_world_hash(peer->world);
}

/* Stands in for both the player and the network. */
static void send_input(Peer *peer, uint64_t frame, uint64_t most_delay)
{
    const uint64_t seed = cvy_get_resource(peer->world, Battlefield)->seed;
    cvy_random player = cvy_random_stream(~seed, frame / FRAMES_PER_INPUT, peer->team);
    cvy_random network = cvy_random_stream(~seed, frame, TEAM_COUNT + peer->team);
    Record *record = record_of(peer, frame);
    record->inputs.of_team[peer->team] = (Input)((int)(cvy_random_next(&player) % 3) - 1);
    record->arrival = frame + cvy_random_next(&network) % (most_delay + 1);
}

/* Takes, in order, the inputs of frames before `end` that have arrived by `now`. Returns the first frame
 * whose guess was wrong, or else the next to be simulated. */
static uint64_t receive_inputs(Peer *peer, Peer *remote, uint64_t now, uint64_t end)
{
    uint64_t first_wrong = cvy_world_frame(peer->world);
    for (; peer->confirmed < end && record_of(remote, peer->confirmed)->arrival <= now; peer->confirmed++) {
        Input *used = &record_of(peer, peer->confirmed)->inputs.of_team[remote->team];
        peer->guess = record_of(remote, peer->confirmed)->inputs.of_team[remote->team];
        if (*used != peer->guess && peer->confirmed < first_wrong) {
            first_wrong = peer->confirmed;
        }
        *used = peer->guess;
    }
    return first_wrong;
}

/* Simulates up to `end`, from as far back as the late inputs demand. */
static void catch_up(Peer *peer, Peer *remote, uint64_t now, uint64_t end)
{
    const uint64_t first = receive_inputs(peer, remote, now, end);
    const uint64_t depth = cvy_world_frame(peer->world) - first;
    if (depth > 0) {
        cvy_snapshot_restore(peer->world, record_of(peer, first)->snapshot);
        peer->rollbacks++;
        peer->deepest = depth > peer->deepest ? depth : peer->deepest;
    }

    for (uint64_t frame = first; frame < end; frame++) {
        Inputs *inputs = &record_of(peer, frame)->inputs;
        if (frame >= peer->confirmed) {
            inputs->of_team[remote->team] = peer->guess;
        }
        cvy_set_resource_from(peer->world, Inputs, inputs);
        cvy_world_step(peer->world, EXAMPLE_DT);
        remember_world(peer);
    }
}

/* Takes both peers back to just after the frame that parted them, before the difference could spread. */
static void explain_desync(Example *example, Peer *red, Peer *blue, uint64_t frame)
{
    cvy_snapshot_restore(red->world, record_of(red, frame + 1)->snapshot);
    cvy_snapshot_restore(blue->world, record_of(blue, frame + 1)->snapshot);
    cvy_difference difference;
    if (cvy_world_diff(red->world, blue->world, &difference)) {
        printf("desync in frame %" PRIu64 ": %s\n", frame, difference.message);
    }
    example->stop = true;
}

static void exchange(Example *example, uint64_t now, uint64_t end)
{
    Match *match = example->context;
    Peer *red = &match->peers[0];
    Peer *blue = &match->peers[1];
    catch_up(red, blue, now, end);
    catch_up(blue, red, now, end);
    if (cvy_world_error(blue->world, NULL) != CVY_OK) {
        example_fail(example, "the second peer failed");
        return;
    }

    for (; match->compared < red->confirmed && match->compared < blue->confirmed; match->compared++) {
        if (record_of(red, match->compared + 1)->hash != record_of(blue, match->compared + 1)->hash) {
            explain_desync(example, red, blue, match->compared);
            return;
        }
    }
}

static void join(Peer *peer, cvy_world *world, Team team)
{
    *peer = (Peer){.world = world, .team = team, .confirmed = cvy_world_frame(world)};
    for (size_t i = 0; i < HISTORY; i++) {
        peer->history[i].snapshot = cvy_snapshot_create(world); /* the world frees them */
    }
    remember_world(peer);
}

static void start(cvy_world *world, Example *example)
{
    Match *match = example->context;
    const int workers = cvy_pool_workers(cvy_world_pool(world));
    cvy_world *second = example_create_world(example, workers > 1 ? workers - 1 : 2);
    if (!second) {
        example_fail(example, "the second peer could not start");
        return;
    }

    match->compared = cvy_world_frame(world);
    if (match->desync) {
        match->faulty_frame = cvy_world_frame(world) + example->frames / 2;
        cvy_system_create(second, &(cvy_system_desc){
                                      .name = "cheat",
                                      .terms = CVY_TERMS(CVY_WRITE(Health)),
                                      .each = cheat,
                                      .context = match,
                                  });
    }
    join(&match->peers[0], world, 0);
    join(&match->peers[1], second, 1);
}

static void step(cvy_world *world, Example *example)
{
    Match *match = example->context;
    const uint64_t now = cvy_world_frame(world);
    send_input(&match->peers[0], now, match->delay);
    send_input(&match->peers[1], now, match->delay);
    exchange(example, now, now + 1);
}

/* Lets the last inputs arrive, so that the final world owes nothing to a guess. */
static void finish(cvy_world *world, Example *example)
{
    Match *match = example->context;
    if (!example->stop) {
        exchange(example, UINT64_MAX, cvy_world_frame(world));
    }
    for (int i = 0; i < TEAM_COUNT; i++) {
        const Peer *peer = &match->peers[i];
        printf("peer %d: workers %d, rollbacks %" PRIu64 ", most frames undone %" PRIu64 "\n", i + 1,
               cvy_pool_workers(cvy_world_pool(peer->world)), peer->rollbacks, peer->deepest);
    }

    if (example->stop && !match->desync) {
        example_fail(example, "the peers disagree");
    } else if (!example->stop && match->desync) {
        example_fail(example, "--desync changed nothing: it needs a unit and a frame");
    } else if (!example->stop) {
        printf("the peers agree on all %" PRIu64 " frames\n", match->compared);
    }
}

int main(int argc, char **argv)
{
    Match match = {.delay = MOST_DELAY};
    Example example =
        battle_example("rollback", "Two peers guess late inputs, roll back and compare hashes.");
    example.flags = (const Flag[]){
        {"delay", "most frames by which an input is late", .number = &match.delay, .most = MOST_DELAY},
        {"desync", "give one peer a bug, and let the diff find it", .on = &match.desync},
        {0},
    };
    example.context = &match;
    example.create_systems = create_systems;
    example.start = start;
    example.step = step;
    example.finish = finish;
    example.entities = 5000;
    example.cannot_rewind = true; /* the other peer would stay in the future */
    example_parse(&example, argc, argv);

    const int status = example_run(&example);
    cvy_world_destroy(match.peers[1].world);
    return status;
}
