/* Random histories of a server, against a model that has no tables, handles or parcels: an array of plain
 * records by id. After each parcel, the spectator must have just what the model says is visible. */
#include "parcels/sample.h"
#include "support/suite.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_IDS = 400,
    MOST_FRIENDS = 6,
    FRAMES = 40,
    SEEDS = 20
};

/* References are ids, and may name the dead. */
typedef struct record {
    bool lives, is_seen, is_hurt, has_lamp, lamp_is_off, has_aim, has_friends, has_box, has_odd;
    Place place;
    int32_t watts, range, box;
    uint64_t aim, maker, parent;
    uint64_t adopted; /* when it became its parent's last child */
    uint8_t which;
    uint64_t odd; /* a number, or if `which`, an id */
    uint64_t friends[MOST_FRIENDS];
    uint32_t friend_count;
} record;

typedef struct model {
    record of[MOST_IDS];
    uint64_t last_id, clock;
} model;

typedef struct history {
    model now, kept;
    cvy_random random;
    int filter; /* which query the endpoint has */
    cvy_world *server;
    cvy_commands *commands; /* null while changes are direct */
    cvy_entity handles[MOST_IDS];
} history;

static uint32_t draw(history *self, uint64_t bound)
{
    return (uint32_t)cvy_random_below(&self->random, bound);
}

/* A living id, or now and then zero. */
static uint64_t draw_id(history *self)
{
    for (int tries = 0; tries < 4; tries++) {
        const uint64_t id = draw(self, self->now.last_id + 1);
        if (self->now.of[id].lives) {
            return id;
        }
    }
    return 0;
}

static bool is_visible(const history *self, uint64_t id)
{
    const record *r = &self->now.of[id];
    const bool passes[] = {true, r->has_lamp && !r->lamp_is_off, !r->is_hurt, r->place.z == 0};
    return r->lives && r->is_seen && passes[self->filter];
}

static cvy_query query_of(cvy_world *world, int filter)
{
    const cvy_terms *terms[] = {CVY_TERMS(CVY_WITH(Seen)), CVY_TERMS(CVY_WITH(Seen), CVY_WITH(Lamp)),
                                CVY_TERMS(CVY_WITH(Seen), CVY_WITHOUT(Hurt)),
                                CVY_TERMS(CVY_WITH(Seen), CVY_WHERE(Place, z, 0))};
    return cvy_query_create(world, terms[filter]);
}

/* Sets a component, or with `has` false removes it, directly or by command. */
static void put(history *self, uint64_t id, const cvy_type *type, bool has, const void *value)
{
    const cvy_entity e = self->handles[id];
    if (self->commands) {
        assert_ok(has ? cvy_defer_set_type(self->commands, e, type, value)
                      : cvy_defer_remove_type(self->commands, e, type));
    } else {
        assert_ok(has ? cvy_set_type(self->server, e, type, value) : cvy_remove_type(self->server, e, type));
    }
}

static bool descends_from(const model *m, uint64_t id, uint64_t ancestor)
{
    while (id && id != ancestor) {
        id = m->of[id].parent;
    }
    return id != 0;
}

static void change_family(history *self, uint64_t id, uint64_t other)
{
    model *m = &self->now;
    const cvy_entity e = self->handles[id];
    if (!draw(self, 3)) {
        assert_ok(self->commands ? cvy_defer_destroy(self->commands, e) : cvy_destroy(self->server, e));
        for (uint64_t i = 1; i <= m->last_id; i++) {
            m->of[i].lives &= !descends_from(m, i, id);
        }
    } else if (!descends_from(m, other, id)) {
        const cvy_entity parent = self->handles[other];
        assert_ok(self->commands ? cvy_defer_set_parent(self->commands, e, parent)
                                 : cvy_set_parent(self->server, e, parent));
        m->of[id].parent = other;
        m->of[id].adopted = ++m->clock;
    }
}

static void change_owning_value(history *self, uint64_t id, uint64_t other, bool has)
{
    record *r = &self->now.of[id];
    if (draw(self, 2)) {
        r->has_box = has;
        r->box = (int32_t)draw(self, 3);
        r->maker = other;
        const Boxed box = has ? boxed(r->box, self->handles[other]) : (Boxed){0};
        put(self, id, CVY_TYPE(Boxed), has, &box);
        return;
    }
    Friend friends[MOST_FRIENDS];
    r->has_friends = has;
    r->friend_count = draw(self, MOST_FRIENDS + 1);
    for (size_t i = 0; i < r->friend_count; i++) {
        r->friends[i] = draw_id(self);
        friends[i] = (Friend){(int16_t)i, self->handles[r->friends[i]]};
    }
    put(self, id, CVY_TYPE(Friends), has, &(Friends)CVY_ITEMS(friends, r->friend_count));
}

static void change_something(history *self, uint64_t id)
{
    record *r = &self->now.of[id];
    const uint64_t other = draw_id(self);
    const bool has = draw(self, 4);
    switch (draw(self, 10)) {
    case 0:
        r->place = (Place){r->place.x, (int32_t)draw(self, 3), !draw(self, 4)};
        put(self, id, CVY_TYPE(Place), true, &r->place);
        break;
    case 1:
        put(self, id, CVY_TYPE(Seen), r->is_seen = has, NULL);
        break;
    case 2:
        put(self, id, CVY_TYPE(Hurt), r->is_hurt = !has, NULL);
        break;
    case 3:
        r->watts = (int32_t)draw(self, 3);
        r->lamp_is_off &= has;
        put(self, id, CVY_TYPE(Lamp), r->has_lamp = has, &(Lamp){r->watts});
        break;
    case 4:
        r->lamp_is_off = r->has_lamp && !has;
        assert_ok(self->commands ? cvy_defer_enable(self->commands, self->handles[id], Lamp, has)
                                 : cvy_enable(self->server, self->handles[id], Lamp, has));
        break;
    case 5:
        r->aim = other;
        put(self, id, CVY_TYPE(Aim), r->has_aim = has, &(Aim){self->handles[other], r->range});
        break;
    case 6:
        r->which = (uint8_t)draw(self, 2);
        r->odd = r->which ? other : draw(self, 2);
        put(self, id, CVY_TYPE(Odd), r->has_odd = has,
            &(Odd){.which = r->which, .as.other = r->which ? self->handles[other] : r->odd});
        break;
    case 7:
        change_owning_value(self, id, other, has);
        break;
    default:
        change_family(self, id, other);
    }
}

static void drift(cvy_batch *batch)
{
    Place *place = cvy_write(batch, Place);
    for (size_t i = 0; i < batch->count; i++) {
        place[i].x += place[i].y;
    }
}

static void lengthen(cvy_batch *batch)
{
    cvy_write(batch, Aim)->range++;
}

static void play_frame(history *self)
{
    model *m = &self->now;
    for (uint32_t births = draw(self, 9); births; births--) {
        m->of[++m->last_id] = (record){.lives = true, .is_seen = true, .has_lamp = true};
        self->handles[m->last_id] =
            cvy_spawn(self->server, CVY_ZERO(cvy_id), CVY_ZERO(Seen), CVY_ZERO(Place), CVY_ZERO(Lamp));
    }
    if (!draw(self, 3)) { /* what follows moves rows, which then leave these stamps behind */
        assert_ok(cvy_world_step(self->server, 1));
        for (record *r = m->of; r <= m->of + m->last_id; r++) {
            r->place.x += r->place.y;
            r->range += r->has_aim;
        }
    }
    self->commands = draw(self, 2) ? cvy_commands_create(self->server) : NULL;
    for (uint32_t changes = draw(self, 25); changes; changes--) {
        const uint64_t id = draw_id(self);
        if (id) {
            change_something(self, id);
        }
    }
    if (self->commands) {
        assert_ok(cvy_commands_submit(self->server, self->commands));
        assert_ok(cvy_world_sync(self->server));
        cvy_commands_destroy(self->commands);
    }
}

static void assert_refers(const history *self, cvy_world *world, cvy_entity handle, uint64_t id)
{
    assert_int_equal(id_of(world, handle), self->now.of[id].lives ? id : 0);
    assert_true(!handle || self->now.of[id].lives);
}

static void assert_record(const history *self, cvy_world *world, cvy_entity e, const record *r)
{
    assert_memory_equal(cvy_get(world, e, Place), &r->place, sizeof(Place));
    assert_true(cvy_has(world, e, Hurt) == r->is_hurt && cvy_has(world, e, Lamp) == r->has_lamp &&
                cvy_has(world, e, Aim) == r->has_aim && cvy_has(world, e, Odd) == r->has_odd &&
                cvy_has(world, e, Boxed) == r->has_box && cvy_has(world, e, Friends) == r->has_friends);
    assert_int_equal(cvy_enabled(world, e, Lamp), r->has_lamp && !r->lamp_is_off);
    assert_true(!r->has_lamp || cvy_get(world, e, Lamp)->watts == r->watts);
    if (r->has_aim) {
        assert_int_equal(cvy_get(world, e, Aim)->range, r->range);
        assert_refers(self, world, cvy_get(world, e, Aim)->target, r->aim);
    }
    if (r->has_odd && r->which) {
        assert_refers(self, world, cvy_get(world, e, Odd)->as.other, r->odd);
    } else if (r->has_odd) {
        assert_int_equal(cvy_get(world, e, Odd)->as.number, r->odd);
    }
    if (r->has_box) {
        assert_int_equal(*cvy_get(world, e, Boxed)->number, r->box);
        assert_refers(self, world, cvy_get(world, e, Boxed)->maker, r->maker);
    }
    const Friends *friends = cvy_get(world, e, Friends);
    assert_true(!friends || friends->count == r->friend_count);
    for (size_t i = 0; friends && i < r->friend_count; i++) {
        assert_refers(self, world, cvy_items(friends)[i].who, r->friends[i]);
    }
    const cvy_links links = cvy_get_links(world, e);
    assert_refers(self, world, links.parent, r->parent);
    assert_true(!links.next_sibling || self->now.of[id_of(world, links.next_sibling)].adopted > r->adopted);
}

static void assert_shows_model(const history *self, cvy_world *world)
{
    for (uint64_t id = 1; id < MOST_IDS; id++) {
        const cvy_entity e = cvy_find_id(world, id);
        const bool is_here = e && !cvy_has(world, e, cvy_stand_in);
        assert_int_equal(is_here, id <= self->now.last_id && is_visible(self, id));
        if (is_here) {
            assert_record(self, world, e, &self->now.of[id]);
        }
    }
    assert_ok(cvy_world_validate(world));
}

/* A copy in an empty world must show the same. */
static void assert_copy_shows_model(const history *self, cvy_endpoint *out)
{
    fixture *empty = fixture_open(1);
    cvy_parcel parcel;
    assert_ok(cvy_parcel_make(out, CVY_PARCEL_COPY, &parcel));
    assert_ok(cvy_parcel_apply(sample_endpoint(empty->world), parcel.bytes, parcel.size));
    assert_shows_model(self, empty->world);
    fixture_close(empty);
}

/* Returns a hash of all the parcels' bytes, and of the spectator. */
static uint64_t play_history(history *self, uint64_t seed, int workers)
{
    fixture *server = fixture_open(workers);
    fixture *spectator = fixture_open(workers);
    *self = (history){
        .random = cvy_random_stream(seed, 0, 0), .filter = (int)(seed % 4), .server = server->world};
    cvy_system_create(self->server,
                      &(cvy_system_desc){.terms = CVY_TERMS(CVY_WRITE(Place)), .each = drift, .grain = 8});
    cvy_system_create(self->server, &(cvy_system_desc){.terms = CVY_TERMS(CVY_WRITE(Aim)), .each = lengthen});
    cvy_endpoint *out = cvy_endpoint_create(
        self->server, &(cvy_endpoint_desc){query_of(self->server, self->filter), &every_type});
    cvy_endpoint *in = sample_endpoint(spectator->world);
    cvy_snapshot *snapshot = cvy_snapshot_create(self->server);
    assert_ok(cvy_snapshot_take(self->server, snapshot));
    uint64_t hash = 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        const uint32_t luck = draw(self, 24);
        if (luck < 6) {
            assert_ok(cvy_snapshot_take(self->server, snapshot));
            self->kept = self->now;
        } else if (luck < 8) { /* ids are then given again, to other entities */
            assert_ok(cvy_snapshot_restore(self->server, snapshot));
            self->now = self->kept;
        } else if (luck == 8) {
            assert_ok(cvy_world_trim(self->server));
            assert_ok(cvy_world_trim(spectator->world));
        }
        play_frame(self);
        cvy_parcel parcel;
        if (!draw(self, 5)) {
            continue;
        }
        if (luck == 9) { /* this one is lost */
            assert_ok(cvy_parcel_make(out, CVY_PARCEL_CHANGES, &parcel));
        }
        assert_ok(cvy_parcel_make(out, luck == 9 ? CVY_PARCEL_WHOLE : CVY_PARCEL_CHANGES, &parcel));
        assert_ok(cvy_parcel_apply(in, parcel.bytes, parcel.size));
        assert_shows_model(self, spectator->world);
        assert_ok(cvy_parcel_check(in));
        uint64_t checksum = 0;
        memcpy(&checksum, (const char *)parcel.bytes + parcel.size - sizeof checksum, sizeof checksum);
        hash = 31 * hash + checksum;
    }
    assert_copy_shows_model(self, out);
    hash += cvy_world_hash(spectator->world);
    fixture_close(server);
    fixture_close(spectator);
    return hash;
}

SINGLE_TEST(a_spectator_shows_the_model_and_gets_the_same_bytes_at_any_worker_count)
{
    static history self;
    const char *more = getenv("COVEY_PARCEL_SEEDS");
    for (uint64_t seed = 0; seed < (more ? strtoull(more, NULL, 10) : SEEDS); seed++) {
        const uint64_t hash = play_history(&self, seed, 1);
        assert_int_equal(play_history(&self, seed, seed % 2 ? 2 : 8), hash);
    }
}
