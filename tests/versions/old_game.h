/* The types of a game as they were when old-game.cvy was saved. This uses only what release 1.0 has. */
#ifndef COVEY_TESTS_VERSIONS_OLD_GAME_H
#define COVEY_TESTS_VERSIONS_OLD_GAME_H

#include <covey/covey.h>

typedef struct Slot {
    uint16_t item, count;
} Slot;

typedef struct Hero {
    int32_t hp;
    int32_t gold;
    float speed;
    uint16_t slots[4];
    Slot bag[2];
    char title[8];
    _Alignas(8) cvy_entity friend; /* as in the file, on i686 too */
} Hero;
CVY_COMPONENT(Hero, .fields = CVY_FIELDS(CVY_FIELD(Hero, hp, CVY_I32), CVY_FIELD(Hero, gold, CVY_I32),
                                         CVY_FIELD(Hero, speed, CVY_F32), CVY_FIELD(Hero, slots, CVY_U16),
                                         CVY_FIELD(Hero, bag[0].item, CVY_U16),
                                         CVY_FIELD(Hero, bag[0].count, CVY_U16),
                                         CVY_FIELD(Hero, bag[1].item, CVY_U16),
                                         CVY_FIELD(Hero, bag[1].count, CVY_U16),
                                         CVY_FIELD(Hero, title, CVY_CHAR), CVY_ENTITY_FIELD(Hero, friend)));

typedef struct Amount {
    int32_t value;
} Amount;
#define AMOUNT_FIELDS CVY_FIELDS(CVY_FIELD(Amount, value, CVY_I32))

typedef Amount Armour, Shield, Ticket, Score, Shout, Raw, Note;
CVY_COMPONENT(Armour, .fields = AMOUNT_FIELDS);
CVY_COMPONENT(Shield, .kind = CVY_ENABLEABLE, .fields = AMOUNT_FIELDS);
CVY_COMPONENT(Ticket, .kind = CVY_CLEANUP, .fields = AMOUNT_FIELDS);
CVY_COMPONENT(Score, .fields = AMOUNT_FIELDS); /* a resource */
CVY_COMPONENT(Shout, .fields = AMOUNT_FIELDS); /* an event */
CVY_COMPONENT(Raw);
CVY_BUFFER(Debts, Amount, 2, .fields = AMOUNT_FIELDS);
CVY_TAG(Stunned);

/* A note is saved as one byte. */
static inline size_t save_note(const void *value, void *bytes, size_t capacity, void *context)
{
    (void)context;
    if (capacity) {
        *(char *)bytes = (char)((const Note *)value)->value;
    }
    return 1;
}

static inline bool load_note(void *value, const void *bytes, size_t size, void *context)
{
    (void)context;
    ((Note *)value)->value = size == 1 ? *(const unsigned char *)bytes : 0;
    return size == 1;
}
CVY_COMPONENT(Note, .save = save_note, .load = load_note);

typedef struct old_game {
    cvy_entity ann, bob, cat, gone;
    cvy_query shields_off;
} old_game;

static inline old_game build_old_game(cvy_world *world)
{
    static const Amount debts[] = {{5}, {6}, {7}};
    old_game game = {0};
    game.ann = cvy_spawn(
        world, CVY_VALUE(Hero, {70, 70000, 2.5f, {1, 2, 3, 4}, {{8, 9}, {10, 11}}, "Zo\xc3\xab", 0}),
        CVY_VALUE(Armour, {3}), CVY_VALUE(Shield, {20}), CVY_VALUE(Raw, {44}), CVY_VALUE(Note, {9}));
    game.bob =
        cvy_spawn(world, CVY_VALUE(Hero, {-5, 12, 4, {0}, {{0}}, "Bo", game.ann}), CVY_VALUE(Armour, {4}),
                  CVY_VALUE(Shield, {30}), CVY_ZERO(Stunned), CVY_VALUE(Debts, CVY_ITEMS(debts, 3)));
    game.cat = cvy_spawn(world, CVY_VALUE(Hero, {.hp = 9}), CVY_VALUE(Shield, {40}), CVY_VALUE(Raw, {45}),
                         CVY_VALUE(Note, {8}));
    game.gone = cvy_spawn(world, CVY_VALUE(Ticket, {77}), CVY_VALUE(Armour, {1}));
    cvy_enable(world, game.bob, Shield, false);
    cvy_destroy(world, game.gone);
    cvy_set_resource(world, Score, {1234});
    cvy_world_send(world, Shout, {55});
    game.shields_off = cvy_query_create(world, CVY_TERMS(CVY_WITH(Shield, CVY_OFF)));
    return game;
}

#endif
