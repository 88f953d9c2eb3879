/* Writes a whole saved world: the envelope, the store, and each system's progress. */
#include "state/save/archive.h"
#include "state/save/encoder.h"
#include "state/save/file.h"

static void encode_system(cvy_encoder *encoder, const cvy_item *system)
{
    const cvy_grant *grants = cvy_grants_of(system).items;
    const cvy_item_progress progress = cvy_item_get_progress(system);
    uint32_t cursors = 0;
    for (size_t i = 0; i < cvy_grants_of(system).count; i++) {
        cursors += (grants[i].allows & CVY_ALLOWS(RECEIVE)) != 0;
    }
    cvy_section_begin(encoder, CVY_SECTION_SYSTEM);
    cvy_encode_name(encoder, system->name);
    cvy_encode_u64(encoder, progress.since);
    cvy_encode_u32(encoder, progress.started);
    cvy_encode_u64(encoder, progress.tick);
    cvy_encode_bytes(encoder, &progress.leftover, sizeof progress.leftover);
    cvy_encode_u32(encoder, cursors);
    for (size_t i = 0; i < cvy_grants_of(system).count; i++) {
        if (grants[i].allows & CVY_ALLOWS(RECEIVE)) {
            cvy_encode_u64(encoder, grants[i].key);
            cvy_encode_u64(encoder, grants[i].cursor);
        }
    }
    cvy_section_end(encoder);
}

static void encode_world(cvy_encoder *encoder, const cvy_schedule *schedule)
{
    cvy_store *store = schedule->store;
    unsigned gate = cvy_gate_shut_for_hooks(&store->context);
    cvy_encode_bytes(encoder, NULL, sizeof(cvy_save_header));
    cvy_section_begin(encoder, CVY_SECTION_WORLD);
    cvy_encode_u64(encoder, store->context.version);
    cvy_encode_u64(encoder, schedule->frame);
    cvy_encode_u64(encoder, schedule->queue->skipped);
    cvy_section_end(encoder);
    cvy_encode_store(encoder, schedule->catalog);

    cvy_sorted_map systems = {0};
    if (!cvy_map_sort(&store->context.allocator, &schedule->by_name, &systems)) {
        cvy_encoder_fail_memory(encoder);
    }
    for (size_t i = 0; i < systems.count; i++) {
        encode_system(encoder, systems.items[i].value);
    }
    CVY_FREE(&store->context.allocator, &systems);

    cvy_encode_u64(encoder, 0);
    if (!encoder->result && encoder->size <= encoder->capacity) {
        cvy_envelope_seal(encoder->bytes, encoder->size);
    }
    cvy_gate_swap(&store->context, gate);
}

cvy_result cvy_archive_save(cvy_schedule *schedule, const char *path)
{
    cvy_encoder encoder = {.store = schedule->store, .grows = true};
    encode_world(&encoder, schedule);
    cvy_result result = encoder.result ? encoder.result
                                       : cvy_file_replace(schedule->store, path, encoder.bytes, encoder.size);
    cvy_encoder_release(&encoder);
    return result;
}

size_t cvy_archive_save_memory(cvy_schedule *schedule, void *bytes, size_t capacity)
{
    cvy_encoder encoder = {.store = schedule->store, .bytes = bytes, .capacity = capacity};
    encode_world(&encoder, schedule);
    return encoder.result ? 0 : encoder.size;
}
