/* Publishes events, lists and reductions. */
#include "commands/outlet.h"

#include "storage/resources.h"

#include <string.h>

enum {
    EVENTS_PER_PART = 8192,
    SPARE_SLICES = 64
};

void cvy_outlet_init(cvy_outlet *outlet, cvy_component *component, uint32_t access)
{
    outlet->key = component->type.key;
    outlet->component = component;
    outlet->access = access;
}

void cvy_outlet_open(cvy_store *store, cvy_outlet *outlet)
{
    cvy_component *component = outlet->component;
    outlet->reduced = outlet->arranged = false;
    if (outlet->access == CVY_ACCESS_REDUCE && component->resource) {
        memset(component->resource, 0, component->type.size);
    } else if (outlet->access == CVY_ACCESS_REDUCE) {
        cvy_resource_store(store, component, NULL);
    } else if (outlet->access != CVY_ACCESS_SEND) {
        cvy_collection_clear(&component->collection);
        component->resolved_items = 0;
    }
}

static bool take_slices(cvy_store *store, cvy_outlet *outlet, cvy_chain *chain, size_t *total)
{
    /* Runs end where workers' blocks do, so their number varies a little from one frame to the next. */
    outlet->slices.count = 0;
    bool whole = CVY_RESERVE(&store->allocator, &outlet->slices, SPARE_SLICES);
    cvy_run *run = chain->first;
    *chain = (cvy_chain){0};
    while (run) {
        cvy_run *next = run->next;
        run->next = NULL;
        if (run->outlet != outlet) {
            cvy_chain_append(chain, &(cvy_chain){run, run});
        } else if (whole) {
            whole = CVY_PUSH(&store->allocator, &outlet->slices,
                             (cvy_slice){run->begin, run->labels, run->count});
            *total += run->count;
        }
        run = next;
    }
    return whole;
}

typedef struct delivery {
    const cvy_outlet *outlet;
    size_t parts;
    char *places[CVY_MAX_PARTS];
} delivery;

static void deliver_part(void *context, size_t part)
{
    const delivery *self = context;
    const cvy_outlet *outlet = self->outlet;
    char *to = self->places[part];
    size_t end = cvy_part_begin(outlet->slices.count, self->parts, part + 1);
    for (size_t i = cvy_part_begin(outlet->slices.count, self->parts, part); i < end; i++) {
        size_t size = outlet->slices.items[i].count * outlet->component->type.size;
        memcpy(to, outlet->slices.items[i].items, size);
        to += size;
    }
}

static cvy_result deliver_events(cvy_store *store, const cvy_outlet *outlet, size_t total,
                                 const struct cvy_system_record *system)
{
    cvy_events *events = &outlet->component->events;
    if (!cvy_events_reserve(store, outlet->component, total)) {
        return CVY_ERROR_MEMORY;
    }
    delivery self;
    self.outlet = outlet;
    self.parts = cvy_crew_parts(&store->crew, total, EVENTS_PER_PART);
    for (size_t part = 0, i = 0; part < self.parts; part++) {
        self.places[part] = events->items + events->count * outlet->component->type.size;
        for (; i < cvy_part_begin(outlet->slices.count, self.parts, part + 1); i++) {
            events->count += outlet->slices.items[i].count;
        }
    }
    cvy_crew_spread(&store->crew, system, self.parts, deliver_part, &self);
    return CVY_OK;
}

static cvy_result combine_parts(cvy_store *store, cvy_outlet *outlet, void *context)
{
    const cvy_type *type = &outlet->component->type;
    void *total = outlet->component->resource;
    if (!total || !CVY_RESERVE(&store->allocator, &outlet->part, (size_t)type->size + type->alignment)) {
        return CVY_ERROR_MEMORY;
    }
    uintptr_t address = (uintptr_t)outlet->part.items;
    char *aligned = outlet->part.items + (cvy_round_up(address, type->alignment) - address);
    for (const cvy_slice *slice = outlet->slices.items; slice < outlet->slices.items + outlet->slices.count;
         slice++) {
        for (size_t i = 0; i < slice->count; i++) {
            cvy_combine_fn combine = NULL;
            memcpy(&combine, slice->labels + i * sizeof(uint64_t), sizeof combine);
            memcpy(outlet->reduced ? aligned : total, slice->items + i * type->size, type->size);
            if (outlet->reduced) {
                combine(total, aligned, context);
            }
            outlet->reduced = true;
        }
    }
    return CVY_OK;
}

static cvy_result extend_list(cvy_store *store, cvy_component *component, cvy_collection_input input)
{
    input.item_size = component->type.size;
    input.item_alignment = component->type.alignment;
    component->resolved_items = 0;
    return cvy_collection_append(&component->collection, &store->allocator, &store->crew, &input);
}

static cvy_result collect_items(cvy_store *store, const cvy_outlet *outlet,
                                const struct cvy_system_record *system)
{
    return extend_list(store, outlet->component,
                       (cvy_collection_input){
                           .slices = outlet->slices.items,
                           .slice_count = outlet->slices.count,
                           .keyed = outlet->access == CVY_ACCESS_COLLECT_BY_KEY,
                           .system = system,
                       });
}

static void report_publishing(cvy_store *store, const cvy_component *component, cvy_result result)
{
    if (result) {
        cvy_fail(store, result, "%s while publishing %s", cvy_result_text(result), component->type.name);
    }
}

void cvy_outlet_publish(cvy_store *store, cvy_outlet *outlet, cvy_chain *chain,
                        const struct cvy_system_record *system, void *context)
{
    size_t total = 0;
    cvy_result result = take_slices(store, outlet, chain, &total) ? CVY_OK : CVY_ERROR_MEMORY;
    if (total && outlet->arranged) {
        /* Sorting them in would move the items that the system may still be writing. */
        cvy_fail(store, CVY_ERROR_BUSY,
                 "items of %s were dropped: their system also collects that type in place",
                 outlet->component->type.name);
    } else if (!result && total) {
        result = outlet->access == CVY_ACCESS_SEND     ? deliver_events(store, outlet, total, system)
                 : outlet->access == CVY_ACCESS_REDUCE ? combine_parts(store, outlet, context)
                                                       : collect_items(store, outlet, system);
    }
    report_publishing(store, outlet->component, result);
}

void *cvy_outlet_arrange(cvy_store *store, cvy_outlet *outlet, const struct cvy_system_record *system,
                         const uint64_t *keys, size_t count, uint32_t *places)
{
    cvy_component *component = outlet->component;
    outlet->arranged = true;
    cvy_collection_clear(&component->collection);
    const cvy_slice slice = {.labels = (const char *)keys, .count = count};
    const cvy_collection_input input = {
        .slices = &slice, .slice_count = 1, .keyed = true, .places = places, .system = system};
    report_publishing(store, component, extend_list(store, component, input));
    return component->collection.list.count ? component->collection.items : NULL;
}

void cvy_outlet_free(cvy_store *store, cvy_outlet *outlet)
{
    CVY_FREE(&store->allocator, &outlet->slices);
    CVY_FREE(&store->allocator, &outlet->part);
}
