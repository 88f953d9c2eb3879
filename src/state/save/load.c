/* A whole load: check the envelope, decode each section, validate the result, and only then install it. */
#include "state/save/archive.h"
#include "state/save/file.h"
#include "state/save/install.h"
#include "state/validate.h"

#include <float.h>
#include <string.h>

/* The memory that types known only from the file may take. */
enum {
    ALLOWANCE_PER_BYTE = 256,
    LEAST_ALLOWANCE = CVY_MAX_COMPONENT_SIZE
};

typedef struct loaded_system {
    cvy_item *system;
    uint64_t since, tick;
    double leftover;
    bool running;
} loaded_system;

typedef struct loaded_cursor {
    cvy_grant *grant;
    uint64_t cursor;
} loaded_cursor;

typedef struct world_load {
    cvy_decoder decoder;
    cvy_schedule *schedule;
    uint64_t frame, skipped;
    CVY_VECTOR(loaded_system) systems;
    CVY_VECTOR(loaded_cursor) cursors;
} world_load;

static void decode_counters(cvy_decoder *decoder)
{
    world_load *load = CVY_CONTAINER(decoder, world_load, decoder);
    decoder->store.context.version = cvy_decode_counter(decoder);
    load->frame = cvy_decode_counter(decoder);
    load->skipped = cvy_decode_counter(decoder);
    cvy_decode_require(decoder, decoder->store.context.version, "has a change version of zero");
}

static void decode_system(cvy_decoder *decoder)
{
    world_load *load = CVY_CONTAINER(decoder, world_load, decoder);
    const cvy_allocator *allocator = &decoder->store.context.allocator;
    char name[CVY_MAX_NAME + 1];
    cvy_decode_name(decoder, name);
    loaded_system loaded = {.system = cvy_schedule_named(load->schedule, name)};
    loaded.since = cvy_decode_version(decoder);
    loaded.running = cvy_decode_flag(decoder);
    loaded.tick = cvy_decode_counter(decoder);
    uint64_t leftover_bits = cvy_decode_u64(decoder);
    memcpy(&loaded.leftover, &leftover_bits, sizeof loaded.leftover);
    if (!cvy_decode_require(decoder, loaded.leftover >= 0 && loaded.leftover <= FLT_MAX,
                            "has an impossible time") ||
        !loaded.system || !cvy_decode_allocated(decoder, CVY_PUSH(allocator, &load->systems, loaded))) {
        return;
    }
    for (uint32_t left = cvy_decode_u32(decoder); left && !decoder->result; left--) {
        const uint64_t key = cvy_decode_u64(decoder);
        loaded_cursor cursor = {.grant = cvy_is_group(loaded.system)
                                             ? NULL
                                             : cvy_system_grant(cvy_as_system(loaded.system), key)};
        cursor.cursor = cvy_decode_counter(decoder);
        cvy_decode_allocated(decoder, !cursor.grant || CVY_PUSH(allocator, &load->cursors, cursor));
    }
}

/* Decodes the section that lies between `at` and `end`. `next` is the earliest that may follow. */
static void decode_section(cvy_decoder *decoder, const char *tag, cvy_section *next)
{
    static void (*const decode[CVY_SECTIONS])(cvy_decoder * decoder) = {
        [CVY_SECTION_WORLD] = decode_counters,        [CVY_SECTION_SLOTS] = cvy_decode_slots,
        [CVY_SECTION_TYPE] = cvy_decode_type,         [CVY_SECTION_QUERY] = cvy_decode_query,
        [CVY_SECTION_SERIAL] = cvy_decode_serial,     [CVY_SECTION_TABLE] = cvy_decode_table,
        [CVY_SECTION_RESOURCE] = cvy_decode_resource, [CVY_SECTION_EVENTS] = cvy_decode_events,
        [CVY_SECTION_LIST] = cvy_decode_list,         [CVY_SECTION_BLOB] = cvy_decode_blob,
        [CVY_SECTION_SYSTEM] = decode_system,
    };
    cvy_section section = 0;
    while (section < CVY_SECTIONS && memcmp(tag, cvy_section_tag(section), CVY_TAG_SIZE) != 0) {
        section++;
    }
    if (section == CVY_SECTIONS) {
        if (tag[0] < 'a' || tag[0] > 'z') {
            decoder->result = cvy_fail(&decoder->store.context, CVY_ERROR_FORMAT,
                                       "it has a section that only a newer version of Covey can read");
        }
        return;
    }
    decoder->section = section;
    if (cvy_decode_require(decoder, *next < CVY_SECTION_TYPE ? section == *next : section >= *next,
                           "is out of order")) {
        *next = section + (section < CVY_SECTION_TYPE);
        decode[section](decoder);
    }
}

static void decode_sections(cvy_decoder *decoder, const char *at, const char *end)
{
    cvy_section next = CVY_SECTION_WORLD;
    uint64_t length = 0;
    const size_t opening = CVY_TAG_SIZE + sizeof length;
    while ((size_t)(end - at) >= opening && !decoder->result) {
        memcpy(&length, at + CVY_TAG_SIZE, sizeof length);
        if (length > (size_t)(end - at) - opening) {
            break;
        }
        decoder->at = at + opening;
        decoder->end = decoder->at + length;
        decode_section(decoder, at, &next);
        at = decoder->end;
    }
    if (!decoder->result && (at != end || next < CVY_SECTION_TYPE)) {
        decoder->result = cvy_fail(&decoder->store.context, CVY_ERROR_FORMAT,
                                   "it is corrupt: a section is missing, or runs past its end");
    }
}

/* Reports to the decoder's store. */
static cvy_result decode_world(cvy_decoder *decoder, const char *path, const char *bytes, size_t size,
                               const cvy_types *types)
{
    cvy_store *store = &decoder->store;
    cvy_result result = cvy_store_init(store);
    if (!result && path) {
        result = cvy_file_read_saved(store, path);
        bytes = store->workspace.bytes.items;
        size = store->workspace.bytes.count;
    }
    result = result ? result : cvy_envelope_check(store, bytes, size);
    if (result) {
        return result;
    }
    store->epoch = decoder->target->epoch;
    decoder->allowance = LEAST_ALLOWANCE + ALLOWANCE_PER_BYTE * (uint64_t)size;
    cvy_decode_list_types(decoder, types);
    decode_sections(decoder, bytes + sizeof(cvy_save_header), bytes + size - sizeof(uint64_t));
    cvy_flaw flaw;
    if (!decoder->result && !cvy_store_is_sound(store, &flaw)) {
        return cvy_fail(&store->context, CVY_ERROR_FORMAT, "it is corrupt: %s", flaw.text);
    }
    return decoder->result;
}

/* A system that the file does not name starts as a new one would. */
static void install_progress(const world_load *load)
{
    cvy_schedule *schedule = load->schedule;
    schedule->frame = load->frame;
    schedule->queue->skipped = load->skipped;
    for (size_t i = 0; i < schedule->by_handle.capacity; i++) {
        cvy_item *system = schedule->by_handle.slots[i].value;
        if (system) {
            cvy_item_set_progress(system,
                                  (cvy_item_progress){.started = cvy_item_get_progress(system).started});
            for (size_t grant = 0; grant < cvy_grants_of(system).count; grant++) {
                cvy_grants_of(system).items[grant].cursor =
                    cvy_grants_of(system).items[grant].component->events.recent;
            }
        }
    }
    for (size_t i = 0; i < load->systems.count; i++) {
        const loaded_system *loaded = &load->systems.items[i];
        cvy_item *system = loaded->system;
        const bool hooked =
            !cvy_is_group(system) && (cvy_as_system(system)->start || cvy_as_system(system)->stop);
        /* The group's step may have become shorter than what was left over. */
        const bool fits = cvy_is_group(system) && loaded->leftover < cvy_as_group(system)->fixed_dt;
        cvy_item_set_progress(system,
                              (cvy_item_progress){loaded->since, loaded->tick, fits ? loaded->leftover : 0,
                                                  loaded->running && hooked});
    }
    for (size_t i = 0; i < load->cursors.count; i++) {
        load->cursors.items[i].grant->cursor = load->cursors.items[i].cursor;
    }
}

static void ignore_decoding_error(cvy_result code, const char *message, void *context)
{
    (void)code;
    (void)message;
    (void)context;
}

cvy_result cvy_archive_load(cvy_schedule *schedule, const char *path, const void *bytes, size_t size,
                            const cvy_types *types)
{
    cvy_store *store = schedule->store;
    world_load load = {.schedule = schedule};
    cvy_decoder *decoder = &load.decoder;
    cvy_reporter *reporter = &decoder->store.context.failures.reporter;
    decoder->target = store;
    decoder->catalog.store = &decoder->store;
    decoder->store.context.allocator = store->context.allocator;
    decoder->store.context.executor.pool = store->context.executor.pool;
    cvy_reporter_init(reporter, ignore_decoding_error, NULL);

    unsigned gate = cvy_gate_shut_for_hooks(&store->context);
    cvy_result result = decode_world(decoder, path, bytes, size, types);
    if (result && path) {
        cvy_fail(&store->context, result, "cannot load \"%.400s\": %s", path, reporter->message);
    } else if (result) {
        cvy_fail(&store->context, result, "cannot load the saved world: %s", reporter->message);
    } else {
        result = cvy_install_decoded(schedule->catalog, decoder);
    }
    if (!result) {
        install_progress(&load);
        cvy_decode_warn_of_losses(decoder);
    }
    CVY_FREE(&store->context.allocator, &load.systems);
    CVY_FREE(&store->context.allocator, &load.cursors);
    cvy_decode_release_types(decoder);
    cvy_catalog_release(&decoder->catalog);
    cvy_store_release(&decoder->store);
    cvy_reporter_release(reporter);
    cvy_gate_swap(&store->context, gate);
    return result;
}
