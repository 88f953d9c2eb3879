/* Plays a seeded random history, and compares the watches with a model that never asks the world anything. */
#include "watch/changes.h"

enum {
    ENTITIES = 2500,
    WATCHED = 12,
    FRAMES = 30,
    ORDERS = 2 /* commands that each recorder gives one entity in a frame */
};

typedef enum deed {
    SET,
    ADD,
    REMOVE,
    ENABLE,
    DISABLE,
    PAINT,
    STRIP,
    CURSE,
    CURE,
    SET_FIELD, /* a command sets a field, and the host modifies it */
    DESTROY,
    NOTHING
} deed;

typedef struct model {
    bool alive, has_life, off, red, cursed;
    int32_t points, armour, curse;
} model;

typedef struct history {
    uint64_t seed, turn; /* a restore does not rewind the turn */
    int frame;
    cvy_entity entities[ENTITIES];
    model models[WATCHED];
    char expected[WATCHED][2][8192]; /* of Life, and of Curse */
} history;

typedef struct actor {
    history *all;
    const char *name;
} actor;

static size_t watched_index(size_t which)
{
    return which * (ENTITIES / WATCHED);
}

static uint32_t draw(const history *all, const char *name, size_t index, size_t nth)
{
    uint64_t bits = all->seed + cvy_type_key(name) + all->turn * 1000003 + index * 7919 + nth * 104729;
    for (int i = 0; i < 3; i++) {
        bits = (bits ^ bits >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return (uint32_t)(bits >> 33);
}

/* Few values, so that many writes change nothing. */
static int32_t value_of(uint32_t bits)
{
    return (int32_t)(bits >> 12 & 3);
}

/* In even turns all commands are plain, and fold into one long stretch. */
static deed deed_of(const history *all, uint32_t bits)
{
    if (bits % 400 == 0) {
        return DESTROY;
    }
    const uint32_t kind = bits % 13;
    return kind > SET_FIELD                      ? (kind % 2 ? NOTHING : SET)
           : kind >= CURSE && all->turn % 2 == 0 ? ENABLE
                                                 : (deed)kind;
}

static void expect_field(history *all, size_t which, bool curse, const char *event, const char *field,
                         const int32_t *before, const int32_t *after, const char *author)
{
    char values[2][16] = {"-", "-"};
    if (before) {
        (void)snprintf(values[0], sizeof values[0], "%d", *before);
    }
    if (after) {
        (void)snprintf(values[1], sizeof values[1], "%d", *after);
    }
    char *text = all->expected[which][curse];
    const size_t used = strlen(text);
    const size_t room = sizeof all->expected[which][curse] - used;
    if (!field) {
        (void)snprintf(text + used, room, "%d %s %s\n", all->frame, event, author);
    } else if (strcmp(event, "written") != 0 || strcmp(values[0], values[1]) != 0) {
        (void)snprintf(text + used, room, "%d %s %s %s>%s %s\n", all->frame, event, field, values[0],
                       values[1], author);
    }
}

static void become(history *all, size_t which, model now, const char *author)
{
    const model was = all->models[which];
    for (int curse = 0; curse < 2; curse++) {
        const bool had = curse ? was.cursed : was.has_life;
        const bool has = curse ? now.cursed : now.has_life;
        const char *event = was.alive != now.alive ? (now.alive ? "revived" : "destroyed")
                            : had != has           ? (has ? "added" : "removed")
                                                   : "written";
        if (had || has) {
            expect_field(all, which, curse, event, "points",
                         !had    ? NULL
                         : curse ? &was.curse
                                 : &was.points,
                         !has    ? NULL
                         : curse ? &now.curse
                                 : &now.points,
                         author);
        } else if (was.alive != now.alive) {
            expect_field(all, which, curse, event, NULL, NULL, NULL, author);
        }
        if (!curse && (had || has)) {
            expect_field(all, which, false, event, "armour", had ? &was.armour : NULL,
                         has ? &now.armour : NULL, author);
        }
    }
    if (now.has_life && now.off != was.off) {
        expect_field(all, which, false, now.off ? "disabled" : "enabled", NULL, NULL, NULL, author);
    }
    all->models[which] = now;
}

/* `prefix` is the author, up to the verb of its call. */
static void model_deed(history *all, size_t which, uint32_t bits, const char *prefix, const char *field_verb)
{
    const char *const verbs[] = {"set",    "add", "remove", "enable",   "enable",  "add",
                                 "remove", "set", "remove", field_verb, "destroy", ""};
    const deed what = deed_of(all, bits);
    model now = all->models[which];
    if (!now.alive) {
        return;
    }
    if (what == SET || (what == ADD && !now.has_life) || what == REMOVE) {
        now.has_life = what != REMOVE;
        now.points = what == SET ? value_of(bits) : 0;
        now.armour = what == SET ? value_of(bits >> 2) : 0;
        now.off &= now.has_life;
    } else if (what == ENABLE || what == DISABLE) {
        now.off = now.has_life && what == DISABLE;
    } else if (what == PAINT || what == STRIP) {
        now.red = what == PAINT;
    } else if (what == CURSE || what == CURE) {
        now.cursed = what == CURSE;
        now.curse = value_of(bits);
    } else if (what == SET_FIELD) {
        now.armour = value_of(bits);
    } else if (what == DESTROY) {
        now = (model){0};
    }
    char author[64];
    (void)snprintf(author, sizeof author, "%s%s", prefix, verbs[what]);
    become(all, which, now, author);
}

static void record_deed(const history *all, cvy_commands *commands, cvy_entity entity, uint32_t bits)
{
    const deed what = deed_of(all, bits);
    const int32_t value = value_of(bits);
    CHECK(!(what == SET         ? cvy_defer_set(commands, entity, Life, {value, value_of(bits >> 2)})
            : what == ADD       ? cvy_defer_add(commands, entity, Life)
            : what == REMOVE    ? cvy_defer_remove(commands, entity, Life)
            : what <= DISABLE   ? cvy_defer_enable(commands, entity, Life, what == ENABLE)
            : what == PAINT     ? cvy_defer_add(commands, entity, Red)
            : what == STRIP     ? cvy_defer_remove(commands, entity, Red)
            : what == CURSE     ? cvy_defer_set(commands, entity, Curse, {value})
            : what == CURE      ? cvy_defer_remove(commands, entity, Curse)
            : what == SET_FIELD ? cvy_defer_set_field(commands, entity, Life, armour, value)
            : what == DESTROY   ? cvy_defer_destroy(commands, entity)
                                : CVY_OK));
}

static void do_deed(const history *all, cvy_world *world, cvy_entity entity, uint32_t bits)
{
    const deed what = cvy_alive(world, entity) ? deed_of(all, bits) : NOTHING;
    const int32_t value = value_of(bits);
    if (what == SET_FIELD && cvy_has(world, entity, Life)) {
        cvy_modify(world, entity, Life)->armour = value;
    }
    assert_ok(what == SET       ? cvy_set(world, entity, Life, {value, value_of(bits >> 2)})
              : what == ADD     ? cvy_add(world, entity, Life)
              : what == REMOVE  ? cvy_remove(world, entity, Life)
              : what <= DISABLE ? cvy_enable(world, entity, Life, what == ENABLE)
              : what == PAINT   ? cvy_add(world, entity, Red)
              : what == STRIP   ? cvy_remove(world, entity, Red)
              : what == CURSE   ? cvy_set(world, entity, Curse, {value})
              : what == CURE    ? cvy_remove(world, entity, Curse)
              : what == DESTROY ? cvy_destroy(world, entity)
                                : CVY_OK);
}

static uint32_t draw_for_row(cvy_batch *batch, size_t row, size_t nth)
{
    const actor *self = batch->context;
    return draw(self->all, self->name, (size_t)cvy_read(batch, Number)[row].value, nth);
}

static void write_life(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        cvy_write(batch, Life)[i].points = value_of(draw_for_row(batch, i, 0));
    }
}

static void write_curse(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        cvy_write(batch, Curse)[i].points = value_of(draw_for_row(batch, i, 0));
    }
}

static void look_up_life(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        Life *life = cvy_lookup_write(batch, batch->entities[i], Life);
        if (life) {
            life->armour = value_of(draw_for_row(batch, i, 0));
        }
    }
}

static void sum_life(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        cvy_accumulate(batch, batch->entities[i], Life, {value_of(draw_for_row(batch, i, 0)), 0});
    }
}

static void give_orders(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count * ORDERS; i++) {
        record_deed(((actor *)batch->context)->all, batch->commands, batch->entities[i / ORDERS],
                    draw_for_row(batch, i / ORDERS, i % ORDERS));
    }
}

static void model_frame(history *all, size_t which)
{
    const size_t index = watched_index(which);
    model now = all->models[which];
    const char *const writers[] = {now.red ? "system red" : "system plain", "system first", "system second"};
    for (size_t i = 0; now.has_life && !now.off && i < COUNT_OF(writers); i++) {
        now.points = value_of(draw(all, strchr(writers[i], ' ') + 1, index, 0));
        become(all, which, now, writers[i]);
    }
    now.curse = value_of(draw(all, "curse", index, 0));
    become(all, which, now, "system curse");
    now.armour = value_of(draw(all, "lookup", index, 0));
    become(all, which, now, "system lookup");
    now.points += value_of(draw(all, "total", index, 0));
    become(all, which, now, "sum total");
    for (size_t i = 0; i < 2 * (size_t)ORDERS; i++) {
        model_deed(all, which, draw(all, i < ORDERS ? "early" : "late", index, i % ORDERS),
                   i < ORDERS ? "command early cvy_defer_" : "command late cvy_defer_", "set_field");
    }
}

static void populate(cvy_world *world, history *all, actor *actors)
{
    for (int i = 0; i < ENTITIES; i++) {
        all->entities[i] = cvy_spawn(world, CVY_VALUE(Number, {i}), CVY_ZERO(Life));
    }
    const cvy_system_desc systems[] = {
        {"red", CVY_TERMS(CVY_READ(Number), CVY_WRITE(Life), CVY_WITH(Red)), .each = write_life},
        {"plain", CVY_TERMS(CVY_READ(Number), CVY_WRITE(Life), CVY_WITHOUT(Red)), .each = write_life},
        {"first", CVY_TERMS(CVY_READ(Number), CVY_WRITE(Life)), .each = write_life},
        {"second", CVY_TERMS(CVY_READ(Number), CVY_WRITE(Life)), .each = write_life},
        {"curse", CVY_TERMS(CVY_READ(Number), CVY_WRITE(Curse)), .each = write_curse},
        {"lookup", CVY_TERMS(CVY_READ(Number), CVY_LOOKUP_WRITE(Life)), .each = look_up_life},
        {"total", CVY_TERMS(CVY_READ(Number), CVY_ACCUMULATE(Life)), .each = sum_life},
        {"early", CVY_TERMS(CVY_READ(Number)), .each = give_orders},
        {"late", CVY_TERMS(CVY_READ(Number)), .each = give_orders}};
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        cvy_system_desc desc = systems[i];
        actors[i] = (actor){all, desc.name};
        desc.context = &actors[i];
        assert_true(cvy_system_create(world, &desc));
    }
}

/* Does one turn to a world. If `is_modelled`, it does the same to the models. */
static void play_turn(cvy_world *world, history *all, bool is_modelled)
{
    cvy_commands *buffer = cvy_commands_create(world);
    for (size_t i = 0; i < WATCHED; i++) {
        const size_t index = watched_index(i);
        do_deed(all, world, all->entities[index], draw(all, "host", index, 0));
        record_deed(all, buffer, all->entities[index], draw(all, "buffer", index, 0));
        if (is_modelled) {
            model_deed(all, i, draw(all, "host", index, 0), "host cvy_", "modify");
            model_deed(all, i, draw(all, "buffer", index, 0), "command cvy_defer_", "set_field");
            model_frame(all, i);
        }
    }
    assert_ok(cvy_commands_submit(world, buffer));
    cvy_commands_destroy(buffer);
    assert_ok(all->turn % 3 ? cvy_world_step(world, 1) : cvy_world_start(world, 1));
    assert_ok(cvy_world_wait(world));
}

static void play_history(fixture *test, uint64_t seed, uint64_t chaos)
{
    history *all = test_calloc(1, sizeof *all);
    fixture *twin = fixture_open(1);
    cvy_world *worlds[] = {test->world, twin->world};
    cvy_snapshot *snapshots[2];
    actor actors[16];
    for (size_t i = 0; i < 2; i++) {
        populate(worlds[i], all, actors);
        snapshots[i] = cvy_snapshot_create(worlds[i]);
    }
    assert_ok(cvy_world_set_chaos(test->world, chaos));
    cvy_watch watches[WATCHED][2];
    for (size_t i = 0; i < WATCHED; i++) {
        all->models[i] = (model){.alive = true, .has_life = true};
        watches[i][0] = watch_field(test->world, all->entities[watched_index(i)], CVY_TYPE(Life), NULL);
        watches[i][1] = watch_field(test->world, all->entities[watched_index(i)], CVY_TYPE(Curse), "points");
    }
    model saved[WATCHED];
    int saved_frame = 0;
    size_t compared = 0;
    for (all->seed = seed; all->turn < FRAMES; all->turn++) {
        if (all->turn % 10 == 0) {
            memcpy(saved, all->models, sizeof saved);
            saved_frame = all->frame;
            assert_ok(cvy_snapshot_take(worlds[0], snapshots[0]) ||
                      cvy_snapshot_take(worlds[1], snapshots[1]));
        } else if (all->turn % 10 == 7) {
            all->frame = saved_frame;
            for (size_t i = 0; i < WATCHED; i++) {
                become(all, i, saved[i], "host cvy_snapshot_restore");
            }
            assert_ok(cvy_snapshot_restore(worlds[0], snapshots[0]) ||
                      cvy_snapshot_restore(worlds[1], snapshots[1]));
        }
        play_turn(worlds[0], all, true);
        play_turn(worlds[1], all, false);
        all->frame++;
        assert_int_equal(cvy_world_hash(worlds[0]), cvy_world_hash(worlds[1]));
        for (size_t i = 0; i < 2 * (size_t)WATCHED; i++) {
            char *expected = all->expected[i / 2][i % 2];
            assert_changes(test->world, watches[i / 2][i % 2], expected);
            compared += strlen(expected);
            *expected = 0;
        }
    }
    assert_true(compared > 20000);
    fixture_close(twin);
    test_free(all);
}

WORLD_TEST_AT(watches_tell_what_a_model_does_and_change_no_hash, 1, 2, 5)
{
    play_history(test, 1, 0);
}

WORLD_TEST_AT(watches_tell_the_same_in_any_order_that_the_graph_allows, 1, 2, 5)
{
    play_history(test, 2, 77);
}
