/* An index on a declared field answers "who has this value?". The field is an entity, an integer, a bool or
 * text, in a component or in a buffer's items; each element of an array counts. The world derives the index
 * from the values when it is first asked for, and then follows what changes.
 *
 * A relation is an entity field that was declared with CVY_RELATION. Its rule is applied to every holder
 * whose target is dead or awaits cleanup, at the end of each sync point and of each call that destroys or
 * moves entities. Rules go on applying until none is left, so a cascade ends on a cycle. If memory runs out
 * meanwhile, the call or step says so, what was destroyed stays so, and the next such point catches up. */
#ifndef COVEY_INDEX_H
#define COVEY_INDEX_H

#include <covey/batch.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cvy_field_index cvy_field_index;

/* System, CVY_INDEX. The index as it was when the system started, valid until the callback returns. The
 * system may write the field meanwhile, and still runs in parallel. */
#define cvy_read_index(batch, T, field) cvy_read_index_type(batch, CVY_TYPE(T), #field)
CVY_API const cvy_field_index *cvy_read_index_type(cvy_batch *batch, const cvy_type *type, const char *field);

/* Host. The index as it is now, valid until the next call that changes or steps the world. Null on failure.
 */
#define cvy_get_index(world, T, field) cvy_get_index_type(world, CVY_TYPE(T), #field)
CVY_API const cvy_field_index *cvy_get_index_type(cvy_world *world, const cvy_type *type, const char *field);

typedef struct cvy_entities {
    const cvy_entity *items;
    size_t count;
} cvy_entities;

/* Any thread. The value by which an index finds a text: a 64-bit hash of it. */
#define cvy_text_value(text) cvy_type_key(text)

/* Whoever holds the index. The entities that have the value, each once, lowest cvy_entity_index first, and
 * valid as long as the index. Hidden entities and components that are switched off count too. The value is an
 * entity, an integer or a cvy_text_value. Nobody holds the null entity, or anything in a null index. */
CVY_API cvy_entities cvy_holders(const cvy_field_index *index, uint64_t value);

enum cvy_direction {
    CVY_TO_TARGETS, /* the entities that `start` names, then those that they name, and so on */
    CVY_TO_HOLDERS  /* the entities that name `start`, then those that name them, and so on */
};

/* Whoever holds the index, which is of an entity field. Walks breadth first, and meets each living entity
 * once and `start` never. Copies up to `capacity` of them, and returns how many there are; zero on failure.
 */
CVY_API size_t cvy_walk(const cvy_field_index *index, cvy_entity start, enum cvy_direction direction,
                        cvy_entity *out, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
