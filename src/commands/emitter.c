/* Publishes events, lists and reductions. */
#include "commands/emitter.h"

#include <string.h>

enum {
    EVENTS_PER_PART = 8192,
    SPARE_SLICES = 64
};

void cvy_emitter_init(cvy_emitter *emitter, cvy_component *component, cvy_shared shared, const cvy_term *term)
{
    emitter->key = component->type.key;
    emitter->component = component;
    emitter->shared = shared;
    emitter->access = term->access;
    emitter->appends = term->flags & CVY_APPEND;
    emitter->finds_unsorted = emitter->leaves_unsorted = false;
    emitter->empties = !emitter->appends && term->access != CVY_ACCESS_SEND;
}

void cvy_emitter_empty(cvy_store *store, const cvy_emitter *emitter)
{
    if (emitter->access != CVY_ACCESS_REDUCE) {
        cvy_list_clear(emitter->shared.list);
        return;
    }
    cvy_resource *total = emitter->shared.resource;
    if (total->value) {
        memset(total->value, 0, total->component->type.size);
    } else {
        cvy_resource_assign(store, total, NULL);
    }
    total->awaits_part = emitter->appends;
}

void cvy_emitter_open(cvy_store *store, cvy_emitter *emitter)
{
    CVY_ASSERT(!emitter->held);
    emitter->reduced = emitter->arranged = false;
    atomic_store_explicit(&emitter->is_watched, false, memory_order_relaxed);
    if (emitter->empties || (emitter->access == CVY_ACCESS_REDUCE && !emitter->shared.resource->value)) {
        cvy_emitter_empty(store, emitter);
    }
}

void cvy_emitter_skip(cvy_store *store, const cvy_emitter *emitter)
{
    if (emitter->appends && emitter->empties) {
        cvy_emitter_empty(store, emitter);
    }
}

static void report_publishing(cvy_store *store, const cvy_component *component, cvy_result result)
{
    if (result) {
        cvy_fail(&store->context, result, "%s while publishing %s", cvy_result_text(result),
                 component->type.name);
    }
}

static void drop_held_items(cvy_emitter *emitter)
{
    emitter->held = emitter->slices.count = 0;
}

void cvy_emitter_take(cvy_store *store, cvy_emitter *emitter, cvy_recordings *recordings)
{
    /* Recordings end where workers' slabs do, so their number varies a little from one frame to the next. */
    bool whole = CVY_RESERVE(&store->context.allocator, &emitter->slices, SPARE_SLICES);
    cvy_recording *recording = recordings->first;
    *recordings = (cvy_recordings){0};
    while (recording) {
        cvy_recording *next = recording->next;
        recording->next = NULL;
        if (recording->emitter != emitter) {
            cvy_recordings_append(recordings, &(cvy_recordings){recording, recording});
        } else if (whole) {
            whole = CVY_PUSH(&store->context.allocator, &emitter->slices,
                             (cvy_slice){recording->begin, recording->labels, recording->count});
            emitter->held += recording->count;
        }
        recording = next;
    }
    if (emitter->held && emitter->arranged) {
        /* Sorting them in would move the items that the system may still be writing. */
        cvy_fail(&store->context, CVY_ERROR_BUSY,
                 "items of %s were dropped: their system also collects that type in place",
                 emitter->component->type.name);
        drop_held_items(emitter);
    } else if (!whole) {
        report_publishing(store, emitter->component, CVY_ERROR_MEMORY);
        drop_held_items(emitter);
    }
}

typedef struct delivery {
    const cvy_emitter *emitter;
    size_t parts;
    char *places[CVY_MAX_PARTS];
} delivery;

static void deliver_part(void *context, size_t part)
{
    const delivery *self = context;
    const cvy_emitter *emitter = self->emitter;
    char *to = self->places[part];
    size_t end = cvy_part_begin(emitter->slices.count, self->parts, part + 1);
    for (size_t i = cvy_part_begin(emitter->slices.count, self->parts, part); i < end; i++) {
        size_t size = emitter->slices.items[i].count * emitter->component->type.size;
        memcpy(to, emitter->slices.items[i].items, size);
        to += size;
    }
}

static cvy_result deliver_events(cvy_store *store, const cvy_emitter *emitter, size_t total,
                                 const struct cvy_system_record *system)
{
    cvy_events *events = emitter->shared.events;
    if (!cvy_events_reserve(store, events, total)) {
        return CVY_ERROR_MEMORY;
    }
    delivery self;
    self.emitter = emitter;
    self.parts = cvy_count_parts(&store->context.executor, total, EVENTS_PER_PART);
    for (size_t part = 0, i = 0; part < self.parts; part++) {
        self.places[part] = events->items + events->count * emitter->component->type.size;
        for (; i < cvy_part_begin(emitter->slices.count, self.parts, part + 1); i++) {
            events->count += emitter->slices.items[i].count;
        }
    }
    cvy_spread(&store->context.executor, system, self.parts, deliver_part, &self);
    return CVY_OK;
}

static cvy_result combine_parts(cvy_store *store, cvy_emitter *emitter, void *context)
{
    const cvy_type *type = &emitter->component->type;
    void *total = emitter->shared.resource->value;
    if (!total ||
        !CVY_RESERVE(&store->context.allocator, &emitter->part, (size_t)type->size + type->alignment)) {
        return CVY_ERROR_MEMORY;
    }
    emitter->reduced |= emitter->appends && !cvy_resource_awaits_part(emitter->shared.resource);
    emitter->shared.resource->awaits_part = false;
    uintptr_t address = (uintptr_t)emitter->part.items;
    char *aligned = emitter->part.items + (cvy_round_up(address, type->alignment) - address);
    for (const cvy_slice *slice = emitter->slices.items;
         slice < emitter->slices.items + emitter->slices.count; slice++) {
        for (size_t i = 0; i < slice->count; i++) {
            cvy_combine_fn combine = NULL;
            memcpy(&combine, slice->labels + i * sizeof(uint64_t), sizeof combine);
            memcpy(emitter->reduced ? aligned : total, slice->items + i * type->size, type->size);
            if (emitter->reduced) {
                combine(total, aligned, context);
            }
            emitter->reduced = true;
        }
    }
    return CVY_OK;
}

static cvy_result extend_list(cvy_store *store, cvy_list_record *record, cvy_list_input input)
{
    input.item_size = record->component->type.size;
    input.item_alignment = record->component->type.alignment;
    record->resolved = 0;
    return cvy_list_append(record, &store->context.allocator, &store->context.executor, &input);
}

static cvy_result collect_items(cvy_store *store, const cvy_emitter *emitter,
                                const struct cvy_system_record *system)
{
    cvy_list_record *record = emitter->shared.list;
    const bool keyed = emitter->access == CVY_ACCESS_COLLECT_BY_KEY;
    const bool has_items = record->list.count || record->unsorted.count;
    const bool has_keys = record->list.key_count || record->unsorted.count;
    if (has_items && keyed != has_keys) {
        cvy_fail(&store->context, CVY_ERROR_ARGUMENT,
                 "items of %s were dropped: they were collected %s, and those already in the list were not",
                 emitter->component->type.name, keyed ? "by key" : "without keys");
        return CVY_OK;
    }
    const size_t count = emitter->slices.count;
    if (!keyed) {
        return extend_list(
            store, record,
            (cvy_list_input){.slices = emitter->slices.items, .slice_count = count, .system = system});
    }
    if (!CVY_RESERVE(&store->context.allocator, &record->unsorted,
                     record->unsorted.count + count + SPARE_SLICES)) {
        return CVY_ERROR_MEMORY;
    }
    memcpy(record->unsorted.items + record->unsorted.count, emitter->slices.items, count * sizeof(cvy_slice));
    record->unsorted.count += count;
    return CVY_OK;
}

void cvy_emitter_complete_list(cvy_store *store, const cvy_emitter *emitter,
                               const struct cvy_system_record *system)
{
    cvy_list_record *record = emitter->shared.list;
    const cvy_list_input input = {.slices = record->unsorted.items,
                                  .slice_count = record->unsorted.count,
                                  .keyed = true,
                                  .system = system};
    if (input.slice_count) {
        record->unsorted.count = 0;
        report_publishing(store, emitter->component, extend_list(store, record, input));
    }
}

void cvy_emitter_publish(cvy_store *store, cvy_emitter *emitter, const struct cvy_system_record *system,
                         void *context)
{
    CVY_ASSERT(emitter->access == CVY_ACCESS_SEND || emitter->access == CVY_ACCESS_REDUCE ||
               emitter->access == CVY_ACCESS_COLLECT || emitter->access == CVY_ACCESS_COLLECT_BY_KEY);
    if (emitter->held) {
        report_publishing(store, emitter->component,
                          emitter->access == CVY_ACCESS_SEND
                              ? deliver_events(store, emitter, emitter->held, system)
                          : emitter->access == CVY_ACCESS_REDUCE ? combine_parts(store, emitter, context)
                                                                 : collect_items(store, emitter, system));
    }
    if (emitter->access == CVY_ACCESS_COLLECT_BY_KEY &&
        (!emitter->leaves_unsorted || atomic_load_explicit(&emitter->is_watched, memory_order_relaxed))) {
        cvy_emitter_complete_list(store, emitter, system);
    }
    drop_held_items(emitter);
}

void *cvy_emitter_arrange(cvy_store *store, cvy_emitter *emitter, const struct cvy_system_record *system,
                          const uint64_t *keys, size_t count, uint32_t *places)
{
    cvy_list_record *record = emitter->shared.list;
    if (emitter->appends) {
        cvy_fail(&store->context, CVY_ERROR_ARGUMENT,
                 "collecting %s in place would replace a list that has CVY_APPEND",
                 emitter->component->type.name);
        return NULL;
    }
    emitter->arranged = true;
    drop_held_items(emitter);
    cvy_list_clear(record);
    const cvy_slice slice = {.labels = (const char *)keys, .count = count};
    const cvy_list_input input = {
        .slices = &slice, .slice_count = 1, .keyed = true, .places = places, .system = system};
    report_publishing(store, emitter->component, extend_list(store, record, input));
    return record->list.count ? record->items : NULL;
}

void cvy_emitter_free(cvy_store *store, cvy_emitter *emitter)
{
    CVY_FREE(&store->context.allocator, &emitter->slices);
    CVY_FREE(&store->context.allocator, &emitter->part);
}
