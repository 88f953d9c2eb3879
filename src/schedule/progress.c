/* Checks, copies, saves and loads how far a schedule has got. */
#include "schedule/progress.h"

#include "query/query_state.h"
#include "schedule/redeclare.h"
#include "state/save/decoder.h"
#include "state/save/encoder.h"
#include "state/snapshot.h"
#include "state/validate.h"

#include <float.h>

typedef struct world_counters {
    uint64_t version, frame, skipped;
} world_counters;

static world_counters get_counters(const cvy_schedule *schedule)
{
    return (world_counters){schedule->store->context.version, schedule->frame, schedule->queue->skipped};
}

static void set_counters(cvy_schedule *schedule, const world_counters *counters)
{
    schedule->store->context.version = counters->version;
    schedule->frame = counters->frame;
    schedule->queue->skipped = counters->skipped;
    /* An entity job's error waits for the next step, but belongs to the past that is being replaced. */
    (void)cvy_failures_take(&schedule->store->context.failures);
}

static void commit_counters(cvy_state *state, void *copy, const cvy_mirror *mirror)
{
    if (mirror->restoring) {
        set_counters(state->owner, copy);
    } else {
        *(world_counters *)copy = get_counters(state->owner);
    }
}

static void encode_counters(const cvy_state *state, cvy_encoder *encoder)
{
    const world_counters counters = get_counters(state->owner);
    cvy_section_begin(encoder);
    cvy_encode_u64(encoder, counters.version);
    cvy_encode_u64(encoder, counters.frame);
    cvy_encode_u64(encoder, counters.skipped);
    cvy_section_end(encoder);
}

static void decode_counters(cvy_state *loaded, cvy_decoder *decoder)
{
    world_counters *counters = loaded->data;
    counters->version = loaded->store->context.version = cvy_decode_counter(decoder);
    counters->frame = cvy_decode_counter(decoder);
    counters->skipped = cvy_decode_counter(decoder);
    cvy_decode_require(decoder, counters->version, "has a change version of zero");
}

static void install_counters(cvy_state *live, cvy_state *loaded)
{
    set_counters(live->owner, loaded->data);
}

const cvy_state_kind cvy_counters_kind = {
    .name = "counter",
    .size = sizeof(world_counters),
    .copy_size = sizeof(world_counters),
    .commit_copy = commit_counters,
    .tag = "WRLD",
    .is_single_section = true,
    .encode = encode_counters,
    .decode = decode_counters,
    .install = install_counters,
};

/* It goes by type, since a system may be given other terms. */
typedef struct kept_cursor {
    uint32_t component_id;
    uint64_t cursor;
} kept_cursor;

typedef struct kept_system {
    cvy_system handle;
    cvy_item_progress progress;
    size_t first_cursor, cursors_end; /* it has one for each type that it receives */
    bool enabled, is_commanded, host_disabled;
} kept_system;

/* What a snapshot or a file says about systems. It goes by handle, since systems come and go. */
typedef struct kept_systems {
    CVY_VECTOR(kept_system) systems;
    CVY_VECTOR(kept_cursor) cursors;
} kept_systems;

/* An extent that its table has not outgrown is used as it is. */
static bool plan_is_sound(const cvy_plan *plan)
{
    for (size_t i = 0; i < plan->extents.count; i++) {
        const cvy_extent *extent = &plan->extents.items[i];
        const cvy_table *table = extent->table;
        if (table->revision <= plan->extents_revision &&
            (extent->count != table->count || extent->entities != cvy_table_entities(table))) {
            return false;
        }
    }
    return true;
}

static const char *item_fault(const cvy_schedule *schedule, const cvy_item *item)
{
    if (cvy_schedule_named(schedule, item->name) != item) {
        return "is not where its name leads";
    }
    if (item->active != (item->enabled && item->parent->active && !item->sits_out)) {
        return "disagrees with its group on whether it runs";
    }
    if (cvy_is_group(item)) {
        return NULL;
    }
    const cvy_system_record *system = cvy_as_system(item);
    if (system->permit.since > schedule->store->context.version) {
        return "last ran in the future";
    }
    bool sound = plan_is_sound(&system->plan);
    for (size_t i = 0; i < system->query_plans.count; i++) {
        sound = sound && plan_is_sound(&system->query_plans.items[i]);
    }
    if (!sound) {
        return "has batches that no longer fit their table";
    }
    return system->declared.query ? cvy_query_fault(schedule->store, system->declared.query) : NULL;
}

static bool validate_systems(const cvy_state *state, cvy_flaw *flaw)
{
    const cvy_schedule *schedule = state->owner;
    if (!schedule) {
        return true;
    }
    for (size_t i = 0; i < schedule->by_handle.capacity; i++) {
        const cvy_item *item = schedule->by_handle.buckets[i].value;
        const char *fault = item ? item_fault(schedule, item) : NULL;
        if (fault) {
            return cvy_flaw_found(flaw, "system \"%s\" %s", item->name, fault);
        }
    }
    return !schedule->store->index.reserved || schedule->queue->waiting.first ||
           cvy_flaw_found(flaw, "ids are reserved, though no command awaits a sync point");
}

static cvy_result plan_systems(cvy_state *state, void *copy, const cvy_mirror *mirror)
{
    if (mirror->restoring) {
        return CVY_OK;
    }
    const cvy_allocator *allocator = &state->store->context.allocator;
    const cvy_map *systems = &((cvy_schedule *)state->owner)->by_handle;
    kept_systems *kept = copy;
    size_t grants = 0;
    for (size_t i = 0; i < systems->capacity; i++) {
        const cvy_item *item = systems->buckets[i].value;
        grants += item ? cvy_grants_of(item).count : 0;
    }
    return CVY_RESERVE(allocator, &kept->systems, systems->count) &&
                   CVY_RESERVE(allocator, &kept->cursors, grants)
               ? CVY_OK
               : cvy_fail_memory(&state->store->context, "adding systems to a snapshot");
}

static void keep_system(kept_systems *kept, const cvy_item *item)
{
    kept->systems.items[kept->systems.count++] = (kept_system){
        .handle = item->handle,
        .progress = cvy_item_get_progress(item),
        .first_cursor = kept->cursors.count,
        .enabled = item->enabled,
        .is_commanded = item->is_commanded,
        .host_disabled = item->host_disabled,
    };
    for (size_t i = 0; i < cvy_grants_of(item).count; i++) {
        const cvy_grant *grant = &cvy_grants_of(item).items[i];
        if (grant->received) {
            kept->cursors.items[kept->cursors.count++] = (kept_cursor){grant->component->id, grant->cursor};
        }
    }
    kept->systems.items[kept->systems.count - 1].cursors_end = kept->cursors.count;
}

/* A receiver with no cursor starts as a new one would. The event logs have been put back already. */
static void rewind_system(cvy_item *item, const kept_system *kept, const kept_cursor *cursors)
{
    cvy_item_set_progress(item, kept->progress);
    item->enabled = kept->enabled;
    item->is_commanded = kept->is_commanded;
    item->host_disabled = kept->host_disabled;
    for (size_t i = 0; i < cvy_grants_of(item).count; i++) {
        cvy_grant *grant = &cvy_grants_of(item).items[i];
        grant->cursor = grant->received ? grant->received->recent : 0;
        for (size_t at = kept->first_cursor; cursors && at < kept->cursors_end; at++) {
            grant->cursor =
                cursors[at].component_id == grant->component->id ? cursors[at].cursor : grant->cursor;
        }
    }
}

/* A system that was not kept starts as a new one would, except that after a load it may still count as
 * started. It is enabled as the host left it. A local one is never kept, and stays as it is, except that
 * everything counts as changed for it. */
static void rewind_systems(cvy_schedule *schedule, const kept_systems *kept, bool loading)
{
    for (size_t i = 0; i < schedule->by_handle.capacity; i++) {
        cvy_item *item = schedule->by_handle.buckets[i].value;
        if (item && cvy_item_is_local(item)) {
            cvy_item_set_progress(item,
                                  cvy_is_group(item) ? cvy_item_get_progress(item) : (cvy_item_progress){0});
        } else if (item) {
            rewind_system(item,
                          &(kept_system){.enabled = !item->host_disabled,
                                         .host_disabled = item->host_disabled,
                                         .progress.started = loading && cvy_item_get_progress(item).started},
                          NULL);
        }
    }
    for (size_t i = 0; i < kept->systems.count; i++) {
        cvy_item *item = cvy_map_find(&schedule->by_handle, kept->systems.items[i].handle);
        if (item) {
            rewind_system(item, &kept->systems.items[i], kept->cursors.items);
        }
    }
    for (size_t i = 0; i < schedule->top->children.count; i++) {
        cvy_item *root = schedule->top->children.items[i];
        cvy_schedule_enable(root, root->enabled);
    }
}

static void commit_systems(cvy_state *state, void *copy, const cvy_mirror *mirror)
{
    cvy_schedule *schedule = state->owner;
    kept_systems *kept = copy;
    if (mirror->restoring) {
        rewind_systems(schedule, kept, false);
        return;
    }
    kept->systems.count = kept->cursors.count = 0;
    for (size_t i = 0; i < schedule->by_handle.capacity; i++) {
        if (schedule->by_handle.buckets[i].value &&
            !cvy_item_is_local(schedule->by_handle.buckets[i].value)) {
            keep_system(kept, schedule->by_handle.buckets[i].value);
        }
    }
}

static void trim_kept_systems(cvy_state *state, void *copy)
{
    kept_systems *kept = copy;
    CVY_SHRINK(&state->store->context.allocator, &kept->systems);
    CVY_SHRINK(&state->store->context.allocator, &kept->cursors);
}

static void trim_system_maps(cvy_state *state)
{
    cvy_schedule *schedule = state->owner;
    cvy_map_shrink(&state->store->context.allocator, &schedule->by_handle);
    cvy_map_shrink(&state->store->context.allocator, &schedule->by_name);
}

static void release_kept_systems(cvy_state *state, void *data)
{
    kept_systems *kept = data;
    CVY_FREE(&state->store->context.allocator, &kept->systems);
    CVY_FREE(&state->store->context.allocator, &kept->cursors);
}

/* The word that ends the section of a system which a command enabled or disabled last. */
enum {
    SAVED_ON = 1,
    SAVED_OFF = 2
};

static void encode_system(cvy_encoder *encoder, cvy_map_bucket entry)
{
    const cvy_item *item = entry.value;
    const cvy_grant *grants = cvy_grants_of(item).items;
    const cvy_item_progress progress = cvy_item_get_progress(item);
    if (cvy_item_is_local(item)) {
        return;
    }
    uint32_t cursors = 0;
    for (size_t i = 0; i < cvy_grants_of(item).count; i++) {
        cursors += (grants[i].allows & CVY_ALLOWS(RECEIVE)) != 0;
    }
    cvy_section_begin(encoder);
    cvy_encode_name(encoder, item->name);
    cvy_encode_u64(encoder, progress.since);
    cvy_encode_u32(encoder, progress.started);
    cvy_encode_u64(encoder, progress.tick);
    cvy_encode_bytes(encoder, &progress.leftover, sizeof progress.leftover);
    cvy_encode_u32(encoder, cursors);
    for (size_t i = 0; i < cvy_grants_of(item).count; i++) {
        if (grants[i].allows & CVY_ALLOWS(RECEIVE)) {
            cvy_encode_u64(encoder, grants[i].key);
            cvy_encode_u64(encoder, grants[i].cursor);
        }
    }
    if (item->is_commanded) {
        cvy_encode_u32(encoder, item->enabled ? SAVED_ON : SAVED_OFF);
    }
    cvy_section_end(encoder);
}

static void encode_systems(const cvy_state *state, cvy_encoder *encoder)
{
    cvy_encode_each(encoder, &((cvy_schedule *)state->owner)->by_name, encode_system);
}

/* A file names systems, since their handles depend on the order in which a program adds them. */
static void decode_system(cvy_state *loaded, cvy_decoder *decoder)
{
    char name[CVY_MAX_NAME + 1];
    cvy_decode_name(decoder, name);
    cvy_item_progress saved = {.since = cvy_decode_version(decoder)};
    saved.started = cvy_decode_flag(decoder);
    saved.tick = cvy_decode_counter(decoder);
    uint64_t leftover_bits = cvy_decode_u64(decoder);
    memcpy(&saved.leftover, &leftover_bits, sizeof saved.leftover);
    const cvy_item *item = cvy_schedule_named(cvy_state_of(decoder->target, loaded->kind)->owner, name);
    if (!cvy_decode_require(decoder, saved.leftover >= 0 && saved.leftover <= FLT_MAX,
                            "has an impossible time") ||
        !item || cvy_item_is_local(item)) {
        return;
    }

    const cvy_allocator *allocator = &loaded->store->context.allocator;
    kept_systems *kept = loaded->data;
    const cvy_system_record *system = cvy_is_group(item) ? NULL : cvy_as_system(item);
    const size_t first_cursor = kept->cursors.count;
    saved.started = saved.started && system && (system->start || system->stop);
    /* The group's step may have become shorter than what was left over. */
    saved.leftover = !system && saved.leftover < cvy_as_group(item)->fixed_dt ? saved.leftover : 0;
    for (uint32_t left = cvy_decode_u32(decoder); left && !decoder->result; left--) {
        const uint64_t saved_key = cvy_decode_u64(decoder);
        const cvy_saved_type *type = cvy_map_find(&decoder->types, saved_key);
        const uint64_t key = type ? type->component->type.key : saved_key;
        const cvy_grant *grant = system ? cvy_system_grant(system, key) : NULL;
        uint64_t cursor = cvy_decode_counter(decoder);
        if (grant) {
            cvy_decode_allocated(
                decoder, CVY_PUSH(allocator, &kept->cursors, (kept_cursor){grant->component->id, cursor}));
        }
    }
    const uint32_t word = (size_t)(decoder->end - decoder->at) >= sizeof word ? cvy_decode_u32(decoder) : 0;
    const bool is_commanded = word == SAVED_ON || word == SAVED_OFF;
    const kept_system decoded = {.handle = item->handle,
                                 .progress = saved,
                                 .first_cursor = first_cursor,
                                 .cursors_end = kept->cursors.count,
                                 .enabled = is_commanded ? word == SAVED_ON : !item->host_disabled,
                                 .is_commanded = is_commanded,
                                 .host_disabled = item->host_disabled};
    cvy_decode_allocated(decoder, CVY_PUSH(allocator, &kept->systems, decoded));
}

static void install_systems(cvy_state *live, cvy_state *loaded)
{
    rewind_systems(live->owner, loaded->data, true);
}

const cvy_state_kind cvy_systems_kind = {
    .name = "system",
    .size = sizeof(kept_systems),
    .validate = validate_systems,
    .copy_size = sizeof(kept_systems),
    .plan_copy = plan_systems,
    .commit_copy = commit_systems,
    .trim_copy = trim_kept_systems,
    .release_copy = release_kept_systems,
    .tag = "SYST",
    .encode = encode_systems,
    .decode = decode_system,
    .install = install_systems,
    .retype = cvy_systems_retype,
    .trim = trim_system_maps,
    .release = release_kept_systems,
};
