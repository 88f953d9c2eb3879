/* What the tests share with the plugins that they load. Each of them gets its own copy of these hooks. */
#ifndef COVEY_TESTS_PLUGIN_H
#define COVEY_TESTS_PLUGIN_H

#include <covey/covey.h>

#include <string.h>

/* The plugin is built as versions 1, 2 and 3, and the host is version 0. */
#ifndef VERSION
#define VERSION 0
#endif

/* Every hook writes the version that it belongs to where `witness` points. */
typedef struct Label {
    int *witness;
} Label;

static void testify(const void *label)
{
    int *witness = ((const Label *)label)->witness;
    if (witness) {
        *witness = VERSION;
    }
}

static void copy_label(void *to, const void *from, void *context)
{
    (void)to, (void)context;
    testify(from);
}

static void destroy_label(void *label, void *context)
{
    (void)context;
    testify(label);
}

static size_t save_label(const void *label, void *bytes, size_t capacity, void *context)
{
    (void)context;
    testify(label);
    if (capacity >= sizeof(Label)) {
        memcpy(bytes, label, sizeof(Label));
    }
    return sizeof(Label);
}

static bool load_label(void *label, const void *bytes, size_t size, void *context)
{
    (void)context;
    memcpy(label, bytes, size);
    testify(label);
    return true;
}

CVY_COMPONENT(Label, .copy = copy_label, .destroy = destroy_label, .save = save_label, .load = load_label);

/* This has hooks, and yet its values move as plain bytes. */
typedef Label Note;
CVY_COMPONENT(Note, .save = save_label, .load = load_label);

/* Version 3 reorders the members. */
typedef struct Unit {
#if VERSION == 3
    int32_t ammo;
    float health;
#else
    float health;
    int32_t ammo;
#endif
} Unit;
CVY_COMPONENT(Unit, .fields = CVY_FIELDS(CVY_FIELD(Unit, health, CVY_F32), CVY_FIELD(Unit, ammo, CVY_I32)));

/* What a plugin exports, as `plugin`. Each is true if all went well. */
typedef struct plugin_calls {
    bool (*read_every_way)(cvy_world *world, cvy_entity entity);
    bool (*write_every_way)(cvy_world *world, cvy_entity entity);
    bool (*check)(cvy_world *world); /* compares its types with the world's */
    bool (*claim)(cvy_world *world);
    /* Makes the system "labels" or "units", or replaces it if it exists. */
    bool (*attach_labels)(cvy_world *world, uint32_t access);
    bool (*attach_units)(cvy_world *world);
} plugin_calls;

#endif
