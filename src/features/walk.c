/* Follows an entity field transitively. It reads only the index, so any number of batches may walk at once.
 */
#include "features/field_index.h"

enum {
    NEARBY_STEPS = 32 /* a walk that meets no more entities allocates nothing */
};

/* The entities that a walk has met, in order, beginning with its start. */
typedef struct trail {
    const cvy_store *store;
    size_t count;
    cvy_entity first[NEARBY_STEPS];
    cvy_entity_list later;
    cvy_map met_later;
} trail;

/* False if memory runs out. */
static bool meet_on_walk(trail *self, cvy_entity entity)
{
    const cvy_allocator *allocator = &self->store->context.allocator;
    bool is_new = cvy_index_find(&self->store->index, entity) && !cvy_map_find(&self->met_later, entity);
    for (size_t i = 0; is_new && i < CVY_MIN(self->count, NEARBY_STEPS); i++) {
        is_new = self->first[i] != entity;
    }
    if (is_new && self->count < NEARBY_STEPS) {
        self->first[self->count] = entity;
    } else if (is_new) {
        if (!CVY_PUSH(allocator, &self->later, entity) || !cvy_map_reserve(allocator, &self->met_later, 1)) {
            return false;
        }
        cvy_map_insert(&self->met_later, entity, self);
    }
    self->count += is_new;
    return true;
}

static cvy_entities targets_of(const cvy_field_index *index, cvy_entity holder)
{
    const cvy_listing *listing = cvy_pages_find(&index->listings, (uint32_t)holder, sizeof *listing);
    return listing && listing->entity == holder ? (cvy_entities){cvy_listing_values(listing), listing->count}
                                                : (cvy_entities){0};
}

size_t cvy_walk(const cvy_field_index *index, cvy_entity start, enum cvy_direction direction, cvy_entity *out,
                size_t capacity)
{
    if (!index) {
        return 0;
    }
    cvy_context *context = &index->store->context;
    const char *type_name = index->subscriber.component->type.name;
    const bool is_of_entities = cvy_field_base(index->field) == CVY_ENTITY;
    if (!is_of_entities || (capacity && !out) || (unsigned)direction > CVY_TO_HOLDERS) {
        cvy_fail(context, is_of_entities ? CVY_ERROR_ARGUMENT : CVY_ERROR_TYPE, "cannot walk along %s.%s%s",
                 type_name, index->field->name,
                 is_of_entities ? " with a null array or an unknown direction"
                                : ", which is no entity field");
        return 0;
    }
    trail self = {.store = index->store, .count = 1, .first = {start}};
    bool ok = true;
    for (size_t at = 0; ok && at < self.count; at++) {
        const cvy_entity entity = at < NEARBY_STEPS ? self.first[at] : self.later.items[at - NEARBY_STEPS];
        if (at && at <= capacity) {
            out[at - 1] = entity;
        }
        const cvy_entities next =
            direction == CVY_TO_HOLDERS ? cvy_holders(index, entity) : targets_of(index, entity);
        for (size_t i = 0; ok && i < next.count; i++) {
            ok = meet_on_walk(&self, next.items[i]);
        }
    }
    CVY_FREE(&context->allocator, &self.later);
    cvy_map_release(&context->allocator, &self.met_later);
    if (!ok) {
        cvy_fail(context, CVY_ERROR_MEMORY, "out of memory while walking along %s.%s", type_name,
                 index->field->name);
    }
    return ok ? self.count - 1 : 0;
}
