/* The libFuzzer target. It seals each input, so that mutations get past the checksum. A refusal must leave
 * the world as it was; whatever loads must be valid, and survive being stepped, changed, saved and loaded
 * again. */
#include "save/sample.h"
#include "save/seal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

static char last_error[1024];

static _Noreturn void fail(const char *condition, int line)
{
    (void)fprintf(stderr, "load.c:%d: %s does not hold; the last error was: %s\n", line, condition,
                  last_error);
    abort();
}

static void keep_error(cvy_result code, const char *message, void *context)
{
    (void)context;
    (void)snprintf(last_error, sizeof last_error, "%s", message);
    /* Memory is plentiful, so running out means that a declared size was believed. */
    REQUIRE(code != CVY_ERROR_MEMORY);
}

static cvy_world *open_world(void)
{
    cvy_world *world = cvy_world_create(&(cvy_world_desc){.workers = 1, .on_error = keep_error});
    REQUIRE(world && sample_create_systems(world) && sample_create_harbour_systems(world));
    return world;
}

static void require_round_trip(cvy_world *world)
{
    size_t size = cvy_world_save_memory(world, NULL, 0);
    REQUIRE(size);
    char *first = malloc(size);
    char *second = malloc(size);
    cvy_world *copy = open_world();
    REQUIRE(cvy_world_save_memory(world, first, size) == size);
    cvy_result result = cvy_world_load_memory(copy, first, size, HARBOUR_TYPES);
    /* The changes may have taken a counter, or the memory of an unknown type, past its limit. */
    if (result != CVY_ERROR_LIMIT) {
        REQUIRE(!result && cvy_world_hash(copy) == cvy_world_hash(world));
        REQUIRE(cvy_world_save_memory(copy, second, size) == size && memcmp(first, second, size) == 0);
    }
    cvy_world_destroy(copy);
    free(first);
    free(second);
}

/* A change may be refused, as when its entity awaits cleanup, but must leave the world valid. */
static void change_entities(cvy_world *world)
{
    cvy_entity entities[6] = {0};
    cvy_query all = cvy_query_create(world, CVY_TERMS(CVY_WITH(cvy_prefab, CVY_OPTIONAL)));
    REQUIRE(all);
    cvy_query_entities(world, all, entities, 6);
    cvy_instantiate(world, entities[0], 1, NULL);
    cvy_set_parent(world, entities[1], entities[2]);
    cvy_add(world, entities[2], cvy_disabled);
    cvy_append(world, entities[3], Route, ((uint16_t[]){1, 2, 3}), 3);
    cvy_remove(world, entities[4], Place);
    cvy_set(world, entities[4], Venom, {1});
    cvy_destroy(world, entities[5]);
    REQUIRE(!cvy_spawn_many(world, 3, NULL, CVY_ZERO(Place)));
    REQUIRE(!cvy_world_validate(world));
    require_round_trip(world);
    REQUIRE(!cvy_destroy_all(world, all));
    REQUIRE(!cvy_world_validate(world));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cvy_world *world = open_world();
    REQUIRE(cvy_spawn(world, CVY_ZERO(Place), CVY_VALUE(Title, {sample_title("Earlier")})));
    uint64_t hash = cvy_world_hash(world);
    char *bytes = memcpy(malloc(size ? size : 1), data, size);
    /* An input with the wrong first byte stays as it is, to try the envelope itself. */
    if (size >= sizeof(cvy_save_header) + sizeof(uint64_t) && bytes[0] == CVY_SAVE_MAGIC[0]) {
        seal(bytes, size);
    }
    cvy_result result = cvy_world_load_memory(world, bytes, size, HARBOUR_TYPES);
    free(bytes);
    REQUIRE(!cvy_world_validate(world));
    if (result) {
        REQUIRE(cvy_world_hash(world) == hash);
    } else {
        REQUIRE(sample_step(world, 2));
        change_entities(world);
    }
    cvy_world_destroy(world);
    REQUIRE(!sample_live_titles);
    return 0;
}
