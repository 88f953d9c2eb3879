/* An edit removes, replaces or copies one member, or adds one of the format's own. */
#include "json/mutate.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_MEMBERS = 1024
};

typedef struct member {
    json_t *owner, *value;
    const char *key; /* null in an array */
    size_t index;
} member;

typedef struct member_list {
    member items[MOST_MEMBERS];
    size_t count;
} member_list;

static void list_members(member_list *list, json_t *json)
{
    void *at = json_object_iter(json);
    for (size_t i = 0; i < json_array_size(json) + json_object_size(json) && list->count < MOST_MEMBERS;
         i++) {
        json_t *value = at ? json_object_iter_value(at) : json_array_get(json, i);
        list->items[list->count++] = (member){json, value, json_object_iter_key(at), i};
        list_members(list, value);
        at = json_object_iter_next(json, at);
    }
}

static size_t draw(uint64_t *state, size_t count)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*state >> 33) % count;
}

static const char spare_members[] =
    "[{\"name\": null}, {\"name\": \"\"}, {\"name\": \"a/b\"}, {\"name\": \"#0\"}, {\"name\": {\"$bytes\": "
    "\"ff\"}},"
    " {\"id\": \"boat\"}, {\"prefab\": \"boat\"}, {\"prefab\": \"raft\"}, {\"children\": [{}, {}]},"
    " {\"components\": {}}, {\"cvy_prefab\": {}}, {\"cvy_prefab\": null}, {\"cvy_disabled\": {}}, "
    "{\"Hidden\": {}},"
    " {\"cvy_lineage\": {}}, {\"cvy_lineage\": null}, {\"cvy_lineage\": {\"base\": \"boat\", \"root\": "
    "\"ferry\"}},"
    " {\"Cannon\": {\"reach\": 20}}, {\"Selected\": 1}, {\"Mesh\": 1}, {\"Shield\": true}, {\"kind\": 1}, "
    "{\"#0\": {}},"
    " {\"wait\": \"nan:7fc00001\"}, {\"x\": 1e39}, {\"x\": -1}, {\"x\": 4294967296}, {\"x\": []}]";

static void edit(member_list *list, uint64_t *state)
{
    const member *target = &list->items[draw(state, list->count)];
    member source = list->items[draw(state, list->count)];
    json_t *spares = json_loads(spare_members, 0, NULL);
    if (draw(state, 3) == 0) {
        void *spare = json_object_iter(json_array_get(spares, draw(state, json_array_size(spares))));
        source = (member){.value = json_object_iter_value(spare), .key = json_object_iter_key(spare)};
    }
    /* A member fits best where another of its kind is. */
    for (size_t i = 0; i < 20 && source.owner && json_typeof(source.value) != json_typeof(target->value);
         i++) {
        source = list->items[draw(state, list->count)];
    }
    const size_t action = draw(state, 4);
    if (action == 0) {
        (void)(target->key ? json_object_del(target->owner, target->key)
                           : json_array_remove(target->owner, target->index));
    } else if (target->key) {
        json_object_set_new(target->owner, action == 1 || !source.key ? target->key : source.key,
                            json_deep_copy(source.value));
    } else {
        json_array_insert_new(target->owner, target->index, json_deep_copy(source.value));
    }
    json_decref(spares);
}

size_t mutate_scene(char *text, size_t size, size_t capacity, uint64_t seed)
{
    static member_list list;
    json_t *json = json_loadb(text, size, 0, NULL);
    list.count = 0;
    list_members(&list, json);
    if (list.count) {
        draw(&seed, 1);
        edit(&list, &seed);
    }
    const size_t needed = json ? json_dumpb(json, NULL, 0, JSON_COMPACT) : 0;
    const size_t written = needed && needed <= capacity ? json_dumpb(json, text, capacity, JSON_COMPACT) : 0;
    json_decref(json);
    return written;
}
