/* The hooks of the tests' types, and the sample. */
#include "parcels/sample.h"

#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

Boxed boxed(int32_t number, cvy_entity maker)
{
    const Boxed value = {malloc(sizeof number), maker};
    if (!value.number) {
        abort();
    }
    *value.number = number;
    return value;
}

void boxed_copy(void *to, const void *from, void *context)
{
    (void)context;
    const Boxed *original = from;
    if (original->number) {
        *(Boxed *)to = boxed(*original->number, original->maker);
    }
}

void boxed_destroy(void *value, void *context)
{
    (void)context;
    free(((Boxed *)value)->number);
}

size_t boxed_save(const void *value, void *bytes, size_t capacity, void *context)
{
    (void)context;
    const Boxed *box = value;
    const uint64_t words[2] = {box->number ? (uint32_t)*box->number : 0, box->maker};
    if (capacity >= sizeof words) {
        memcpy(bytes, words, sizeof words);
    }
    return sizeof words;
}

bool boxed_load(void *value, const void *bytes, size_t size, void *context)
{
    (void)context;
    uint64_t words[2];
    if (size != sizeof words) {
        return false;
    }
    memcpy(words, bytes, sizeof words);
    *(Boxed *)value = boxed((int32_t)words[0], words[1]);
    return true;
}

static const cvy_type *const all_types[] = {
    CVY_TYPE(Place), CVY_TYPE(Odd),     CVY_TYPE(Lamp),      CVY_TYPE(Aim),
    CVY_TYPE(Leash), CVY_TYPE(Friends), CVY_TYPE(Boxed),     CVY_TYPE(Scratch),
    CVY_TYPE(Seen),  CVY_TYPE(Hurt),    CVY_TYPE(cvy_links),
};
const cvy_types every_type = {all_types, sizeof all_types / sizeof all_types[0]};

uint64_t id_of(cvy_world *world, cvy_entity entity)
{
    const cvy_id *id = cvy_get(world, entity, cvy_id);
    return id ? id->value : 0;
}

void sample_build(cvy_world *world)
{
    cvy_entity e[7];
    e[0] = cvy_spawn(world, CVY_ZERO(cvy_id)); /* it is not seen, and has id 1 */
    for (int32_t i = 1; i < 7; i++) {
        e[i] = cvy_spawn(world, CVY_ZERO(cvy_id), CVY_ZERO(Seen), CVY_VALUE(Place, {i, -i, 100 * i}));
    }
    Friend friends[] = {{1, e[0]}, {-2, e[3]}, {3, 0}};
    const Boxed box = boxed(77, e[2]);
    cvy_set(world, e[1], Odd, {5 << 1, 0.5, "odd", true, 1, {.other = e[0]}});
    cvy_set(world, e[1], Friends, CVY_ITEMS(friends, 3));
    cvy_set_from(world, e[1], Boxed, &box);
    cvy_set(world, e[2], Lamp, {60});
    cvy_enable(world, e[2], Lamp, false);
    cvy_set(world, e[2], Aim, {e[5], 9});
    cvy_set(world, e[2], Scratch, {123});
    cvy_set(world, e[3], Leash, {e[6]});
    cvy_add(world, e[3], Hurt);
    cvy_set_parent(world, e[4], e[1]);
    cvy_set_parent(world, e[3], e[1]);
    cvy_set_parent(world, e[1], e[0]);
}

void sample_change(cvy_world *world)
{
    const cvy_entity first = cvy_find_id(world, 2);
    const cvy_entity second = cvy_find_id(world, 3);
    const Boxed box = boxed(78, 0);
    cvy_modify(world, first, Place)->y = 1000;
    cvy_modify(world, first, Odd)->which = 0;
    cvy_modify(world, first, Odd)->as.number = -7;
    cvy_append(world, first, Friends, &((Friend){4, second}), 1);
    cvy_set_from(world, first, Boxed, &box);
    cvy_enable(world, second, Lamp, true);
    cvy_add(world, second, Hurt);
    cvy_remove(world, cvy_find_id(world, 4), Hurt);
    cvy_set_parent(world, cvy_find_id(world, 5), first);
    cvy_destroy(world, cvy_find_id(world, 6));
    cvy_remove(world, cvy_find_id(world, 7), Seen);
    cvy_spawn_child(world, second, CVY_ZERO(cvy_id), CVY_ZERO(Seen), CVY_VALUE(Aim, {first, 2}));
}

cvy_endpoint *sample_endpoint(cvy_world *world)
{
    const cvy_query seen = cvy_query_create(world, CVY_TERMS(CVY_WITH(Seen)));
    return cvy_endpoint_create(world, &(cvy_endpoint_desc){.query = seen, .types = &every_type});
}

void seal_parcel(char *bytes, size_t size)
{
    const uint64_t size_field = size;
    memcpy(bytes + 8, &size_field, sizeof size_field);
    const uint64_t checksum = cvy_hash_bytes(0, bytes, size - sizeof checksum);
    memcpy(bytes + size - sizeof checksum, &checksum, sizeof checksum);
}
