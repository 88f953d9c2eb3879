/* Carries a save and two parcels between machines. `crossing write NAME` makes the files, and `crossing read
 * NAME`, built for another machine, compares what they hold with the same history made there. */
#include <covey/covey.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition, __LINE__))

/* Of sample_world, on every machine, though its types have other layouts on i686. */
#define SAMPLE_HASH UINT64_C(0xce3acb7cdc96e2f7)

enum {
    ENTITIES = 9,
    LONGEST_PARCEL = 1 << 16
};

/* The inline items of these take less room than any pointer, and no multiple of a 64-bit one. */
CVY_BUFFER(Bytes, uint8_t, 1);
CVY_BUFFER(Trail, float, 3, .kind = CVY_SPARSE);

/* It has 12 bytes on i686, and 16 elsewhere. */
typedef struct Friend {
    int16_t trust;
    cvy_entity who;
} Friend;
CVY_BUFFER(Friends, Friend, 2,
           .fields = CVY_FIELDS(CVY_FIELD(Friend, trust, CVY_I16), CVY_ENTITY_FIELD(Friend, who)));

/* It has padding everywhere but on i686. */
typedef struct Purse {
    uint32_t gems;
    uint64_t coins;
} Purse;
CVY_COMPONENT(Purse, .fields = CVY_FIELDS(CVY_FIELD(Purse, gems, CVY_U32), CVY_FIELD(Purse, coins, CVY_U64)));

/* A program does not list the library's types when it loads, so i686 must align them as the others do. */
_Static_assert(_Alignof(cvy_shard) == 8 && _Alignof(cvy_migrate_request) == 8, "alike on every machine");

static void give_up(const char *condition, int line)
{
    (void)fprintf(stderr, "crossing.c:%d: failed: %s\n", line, condition);
    exit(1);
}

static cvy_world *empty_world(void)
{
    cvy_world *world = cvy_world_create(&(cvy_world_desc){.workers = 1});
    REQUIRE(world);
    return world;
}

/* Gives the entity with id N that many more items, less one: so there are empty, inline and spilled buffers.
 */
static void grow_buffers(cvy_world *world)
{
    for (uint64_t id = 1; id <= ENTITIES; id++) {
        const cvy_entity entity = cvy_find_id(world, id);
        for (uint64_t i = 1; i < id; i++) {
            static Friend item; /* with zeros in its padding, whose loss would bring a warning */
            item.trust = (int16_t)(100 - 30 * (int)i);
            item.who = cvy_find_id(world, i);
            REQUIRE(!cvy_append(world, entity, Bytes, &(uint8_t){(uint8_t)(id * i)}, 1));
            REQUIRE(!cvy_append(world, entity, Trail, &(float){(float)i / 4}, 1));
            REQUIRE(!cvy_append(world, entity, Friends, &item, 1));
            REQUIRE(!cvy_append(world, entity, cvy_name, "word ", 5));
        }
    }
}

static cvy_world *sample_world(void)
{
    cvy_world *world = empty_world();
    for (int i = 0; i < ENTITIES; i++) {
        REQUIRE(cvy_spawn(world, CVY_ZERO(cvy_id), CVY_ZERO(cvy_name), CVY_ZERO(Bytes), CVY_ZERO(Trail),
                          CVY_ZERO(Friends)));
    }
    grow_buffers(world);
    REQUIRE(!cvy_set_parent(world, cvy_find_id(world, 2), cvy_find_id(world, 1)));
    static const Purse purse = {3, 4};
    REQUIRE(!cvy_set_type(world, cvy_find_id(world, 3), CVY_TYPE(Purse), &purse));
    REQUIRE(cvy_spawn(world, CVY_ZERO(cvy_prefab), CVY_ZERO(cvy_lineage)));
    REQUIRE(!cvy_set_resource(world, Bytes, CVY_ITEMS((const uint8_t *)"resource", 8)));
    return world;
}

static cvy_endpoint *endpoint_of(cvy_world *world)
{
    const cvy_endpoint_desc desc = {.query = cvy_query_create(world, CVY_TERMS(CVY_WITH(Bytes))),
                                    .types = CVY_TYPES(CVY_TYPE(Bytes), CVY_TYPE(Trail), CVY_TYPE(Friends),
                                                       CVY_TYPE(cvy_name), CVY_TYPE(cvy_links))};
    cvy_endpoint *endpoint = cvy_endpoint_create(world, &desc);
    REQUIRE(endpoint);
    return endpoint;
}

/* Valid until the next call. */
static const char *path_of(const char *name, int number)
{
    static char path[1024];
    (void)snprintf(path, sizeof path, "%s.%d", name, number);
    return path;
}

static void write_files(const char *name)
{
    cvy_world *world = sample_world();
    REQUIRE(cvy_world_hash(world) == SAMPLE_HASH && !cvy_world_save(world, path_of(name, 0)));
    cvy_endpoint *sender = endpoint_of(world);
    for (int number = 1; number <= 2; number++) {
        cvy_parcel parcel;
        REQUIRE(!cvy_parcel_make(sender, CVY_PARCEL_CHANGES, &parcel));
        FILE *file = fopen(path_of(name, number), "wb");
        REQUIRE(file && fwrite(parcel.bytes, parcel.size, 1, file) == 1 && !fclose(file));
        grow_buffers(world);
    }
    cvy_world_destroy(world);
}

/* Only the types whose sizes differ are listed. The program must use the others as the file has them. */
static void read_save(const char *name)
{
    cvy_world *expected = sample_world();
    cvy_world *loaded = empty_world();
    REQUIRE(!cvy_world_load(loaded, path_of(name, 0), CVY_TYPES(CVY_TYPE(Friends), CVY_TYPE(Purse))));
    for (int round = 0; round < 2; round++) {
        REQUIRE(!cvy_world_validate(loaded));
        REQUIRE(cvy_world_hash(loaded) && cvy_world_hash(loaded) == cvy_world_hash(expected));
        grow_buffers(expected);
        grow_buffers(loaded);
        REQUIRE(cvy_spawn(expected, CVY_ZERO(cvy_lineage)) == cvy_spawn(loaded, CVY_ZERO(cvy_lineage)));
    }
    cvy_world_destroy(loaded);
    cvy_world_destroy(expected);
}

static void read_parcels(const char *name)
{
    cvy_world *source = sample_world();
    cvy_world *target = empty_world();
    cvy_endpoint *sender = endpoint_of(source);
    cvy_endpoint *receiver = endpoint_of(target);
    for (int number = 1; number <= 2; number++) {
        static char bytes[LONGEST_PARCEL];
        FILE *file = fopen(path_of(name, number), "rb");
        REQUIRE(file);
        const size_t size = fread(bytes, 1, sizeof bytes, file);
        REQUIRE(!fclose(file));
        cvy_parcel ours;
        REQUIRE(!cvy_parcel_make(sender, CVY_PARCEL_CHANGES, &ours));
        REQUIRE(size == ours.size && memcmp(bytes, ours.bytes, size) == 0);
        REQUIRE(!cvy_parcel_apply(receiver, bytes, size) && !cvy_parcel_check(receiver));
        const Friends *friends = cvy_get(target, cvy_find_id(target, ENTITIES), Friends);
        REQUIRE(friends && friends->count == (uint32_t)number * (ENTITIES - 1));
        REQUIRE(cvy_items(friends)[4].trust == -50 && cvy_items(friends)[4].who == cvy_find_id(target, 5));
        grow_buffers(source);
    }
    cvy_world_destroy(target);
    cvy_world_destroy(source);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 3 && (strcmp(argv[1], "write") == 0 || strcmp(argv[1], "read") == 0));
    if (strcmp(argv[1], "write") == 0) {
        write_files(argv[2]);
    } else {
        read_save(argv[2]);
        read_parcels(argv[2]);
        printf("%zu-bit: read the save and the parcels %s\n", 8 * sizeof(void *), argv[2]);
    }
    return 0;
}
