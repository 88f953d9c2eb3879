/* Compares one watch's fields with what it last saw, and keeps the differences in its ring. */
#include "inspect/watch.h"

#include "base/hash.h"
#include "types/fields.h"
#include "types/values.h"

#include <stdio.h>

/* A field's value. The watch's `value_size` bytes follow it in memory. */
typedef struct kept_value {
    uint32_t kind; /* zero if it is absent */
    uint64_t size;
    uint64_t rest; /* a hash of the bytes that do not fit */
} kept_value;

/* A kept_value follows it. */
typedef struct cvy_watched_field {
    _Alignas(kept_value) char name[CVY_MAX_NAME + 1];
    const cvy_field *field; /* null for the whole of a value that has no fields */
} cvy_watched_field;

/* Two kept_values follow it. The change gets its pointers to these and to the texts when it is popped. */
typedef struct ring_entry {
    _Alignas(kept_value) cvy_watch_change change;
    char field[CVY_MAX_NAME + 1];
    char name[2 * (CVY_MAX_NAME + 1)];
} ring_entry;

static const kept_value no_kept_value;

static size_t kept_stride(const cvy_watch_record *watch)
{
    return sizeof(kept_value) + cvy_round_up(watch->value_size, 8);
}

static size_t watched_field_stride(const cvy_watch_record *watch)
{
    return sizeof(cvy_watched_field) + kept_stride(watch);
}

static size_t ring_entry_stride(const cvy_watch_record *watch)
{
    return sizeof(ring_entry) + 2 * kept_stride(watch);
}

static cvy_watched_field *watched_field_at(const cvy_watch_record *watch, cvy_watched_field *fields,
                                           size_t at)
{
    return (void *)((char *)fields + at * watched_field_stride(watch));
}

static ring_entry *ring_entry_at(const cvy_watch_record *watch, size_t at)
{
    return (void *)(watch->entries + at * ring_entry_stride(watch));
}

static kept_value *last_value_of(cvy_watched_field *field)
{
    return (void *)(field + 1);
}

static kept_value *value_in_entry(const cvy_watch_record *watch, ring_entry *entry, bool after)
{
    return (void *)((char *)(entry + 1) + after * kept_stride(watch));
}

static size_t kept_bytes(const cvy_watch_record *watch, const kept_value *value)
{
    return (size_t)CVY_MIN(value->size, watch->value_size);
}

static void copy_kept(const cvy_watch_record *watch, kept_value *to, const kept_value *from)
{
    memcpy(to, from, sizeof *from + kept_bytes(watch, from));
}

static bool kept_values_differ(const cvy_watch_record *watch, const kept_value *a, const kept_value *b)
{
    return a->kind != b->kind || a->size != b->size || a->rest != b->rest ||
           memcmp(a + 1, b + 1, kept_bytes(watch, a)) != 0;
}

/* Null bytes are zeros. The hash goes by blocks, so that it is the same for those as for real zeros. */
static void keep_bytes(const cvy_watch_record *watch, kept_value *value, const char *bytes, size_t size)
{
    static const char zeros[1024];
    for (size_t at = 0, length = 0; at < size; at += length, value->size += length) {
        const char *block = bytes ? bytes + at : zeros;
        length = CVY_MIN(size - at, sizeof zeros);
        if (value->size < watch->value_size) {
            length = CVY_MIN(length, watch->value_size - (size_t)value->size);
            memcpy((char *)(value + 1) + value->size, block, length);
        } else {
            value->rest = cvy_hash_bytes(value->rest, block, length);
        }
    }
}

static void keep_field(const cvy_watch_record *watch, const cvy_field *field, const char *value,
                       kept_value *kept)
{
    const cvy_type *type = &watch->component->type;
    const bool is_buffer = type->item_size != 0;
    const size_t count = !is_buffer ? 1 : value ? ((const cvy_buffer *)(const void *)value)->count : 0;
    const char *items = is_buffer && value ? cvy_buffer_items(type, value) : value;
    if (!field) {
        kept->kind = CVY_U8;
        keep_bytes(watch, kept, items, count * (is_buffer ? type->item_size : type->size));
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const char *item = items ? items + i * type->item_size : NULL;
        if (item ? !cvy_field_exists(field, item) : cvy_field_case(field) > 1) {
            continue;
        }
        if (cvy_field_is_bits(field)) {
            const uint32_t bits = item ? (uint32_t)cvy_field_read(field, item, 0) : 0;
            keep_bytes(watch, kept, (const char *)&bits, sizeof bits);
        } else {
            keep_bytes(watch, kept, item ? item + field->offset : NULL, cvy_field_size(field));
        }
    }
    if (is_buffer || kept->size) {
        kept->kind = !cvy_field_is_bits(field)    ? cvy_field_base(field)
                     : cvy_field_is_signed(field) ? CVY_I32
                                                  : CVY_U32;
    }
}

/* What the entries of one look have in common. */
typedef struct sighting {
    cvy_watch_record *watch;
    const cvy_author *author;
    const cvy_moment *moment;
} sighting;

/* `field` is null for an event that has none, and otherwise still holds the value before. */
static void add_ring_entry(const sighting *self, uint32_t event, cvy_watched_field *field,
                           const kept_value *after)
{
    cvy_watch_record *watch = self->watch;
    const cvy_author *author = self->author;
    if (watch->count == watch->capacity) {
        watch->first = (watch->first + 1) % watch->capacity;
        watch->count--;
        watch->dropped++;
    }
    ring_entry *entry = ring_entry_at(watch, (watch->first + watch->count++) % watch->capacity);
    entry->change = (cvy_watch_change){.frame = self->moment->frame,
                                       .tick = self->moment->tick,
                                       .event = event,
                                       .cause = author->cause,
                                       .call = author->call ? author->call : "",
                                       .system = author->system,
                                       .buffer = author->buffer};
    (void)snprintf(entry->field, sizeof entry->field, "%s", field ? field->name : "");
    (void)snprintf(entry->name, sizeof entry->name, "%s%s%s", author->name ? author->name : "",
                   author->field ? "." : "", author->field ? author->field : "");
    copy_kept(watch, value_in_entry(watch, entry, false), field ? last_value_of(field) : &no_kept_value);
    copy_kept(watch, value_in_entry(watch, entry, true), after);
}

void cvy_watch_observe(cvy_watch_record *watch, cvy_sight sight, const cvy_author *author,
                       const cvy_moment *moment)
{
    const sighting self = {watch, author, moment};
    const cvy_sight seen = watch->seen;
    uint32_t event = CVY_WATCH_WRITTEN;
    if (sight.is_whole != seen.is_whole) {
        event = sight.is_whole ? CVY_WATCH_REVIVED : CVY_WATCH_DESTROYED;
    } else if (sight.is_held != seen.is_held) {
        event = sight.is_held ? CVY_WATCH_ADDED : CVY_WATCH_REMOVED;
    }
    bool is_told = event == CVY_WATCH_WRITTEN;
    kept_value *now = value_in_entry(watch, ring_entry_at(watch, watch->capacity + 1), true);
    for (size_t i = 0; i < watch->field_count && !sight.is_unwritten; i++) {
        cvy_watched_field *field = watched_field_at(watch, watch->fields, i);
        kept_value *last = last_value_of(field);
        *now = no_kept_value;
        if (sight.is_held) {
            keep_field(watch, field->field, sight.value, now);
        }
        if (event == CVY_WATCH_WRITTEN ? kept_values_differ(watch, last, now) : last->kind || now->kind) {
            add_ring_entry(&self, event, field, now);
            copy_kept(watch, last, now);
            is_told = true;
        }
    }
    if (!is_told) {
        add_ring_entry(&self, event, NULL, &no_kept_value);
    }
    if (sight.is_held && sight.is_off != seen.is_off) {
        add_ring_entry(&self, sight.is_off ? CVY_WATCH_DISABLED : CVY_WATCH_ENABLED, NULL, &no_kept_value);
    }
    watch->seen = sight;
}

cvy_sight cvy_watch_sight(const cvy_watch_record *watch)
{
    if (!watch->entity) {
        const void *value = watch->resource->value;
        return (cvy_sight){.is_whole = true, .is_held = value != NULL, .value = value};
    }
    const cvy_store *store = watch->store;
    const cvy_held held = cvy_held_find(store, watch->entity, watch->component);
    const bool has_switch = held.is_held && (watch->component->type.kind & CVY_ENABLEABLE);
    return (cvy_sight){.is_whole = cvy_entity_is_whole(store, watch->entity),
                       .is_held = held.is_held,
                       .is_off = has_switch && !cvy_cell_is_on(cvy_cell_find(store, watch->entity,
                                                                             watch->component->type.key)),
                       .value = held.value};
}

/* Steps through what the selector picks of the type, from `*at` zero. Returns the name, or null at the end.
 */
static const char *next_selected(const cvy_watch_record *watch, size_t *at, const cvy_field **field)
{
    const cvy_fields *fields = &watch->component->fields;
    const size_t length = strlen(watch->selector);
    *field = NULL;
    if (!fields->count) {
        return !(*at)++ && !length && watch->component->type.size ? "" : NULL;
    }
    while (*at < fields->count) {
        *field = &fields->items[(*at)++];
        const char *name = (*field)->name;
        if (!length || (strncmp(name, watch->selector, length) == 0 && strchr(".[", name[length]))) {
            return name;
        }
    }
    return NULL;
}

/* Counts the selected fields, and points the watch's own at them. True if they have the same names. */
static bool find_watched_fields(cvy_watch_record *watch, size_t *count)
{
    bool are_same = true;
    const cvy_field *field = NULL;
    size_t at = 0;
    *count = 0;
    for (const char *name = NULL; (name = next_selected(watch, &at, &field)) != NULL; ++*count) {
        are_same = are_same && *count < watch->field_count &&
                   strcmp(watched_field_at(watch, watch->fields, *count)->name, name) == 0;
        if (are_same) {
            watched_field_at(watch, watch->fields, *count)->field = field;
        }
    }
    return are_same && *count == watch->field_count;
}

static bool watch_fits(const cvy_watch_record *watch, size_t field_count)
{
    return watch->capacity <= CVY_MAX_WATCH_BYTES && watch->value_size <= CVY_MAX_WATCH_BYTES &&
           ((uint64_t)watch->capacity + 2) * ring_entry_stride(watch) +
                   (uint64_t)field_count * watched_field_stride(watch) <=
               CVY_MAX_WATCH_BYTES;
}

static void release_watched_fields(const cvy_watch_record *watch)
{
    cvy_release(&watch->store->context.allocator, watch->fields,
                watch->field_count * watched_field_stride(watch), _Alignof(cvy_watched_field));
}

/* Lists the `count` selected fields anew. Each keeps its last value, and one that is gone loses its own.
 * False if memory runs out. */
static bool list_watched_fields(const sighting *self, size_t count)
{
    cvy_watch_record *watch = self->watch;
    cvy_watched_field *fields =
        count ? cvy_allocate_zeroed(&watch->store->context.allocator, count * watched_field_stride(watch),
                                    _Alignof(cvy_watched_field))
              : NULL;
    if (count && !fields) {
        return false;
    }
    for (size_t i = 0, at = 0; i < count; i++) {
        cvy_watched_field *field = watched_field_at(watch, fields, i);
        const char *name = next_selected(watch, &at, &field->field);
        CVY_ASSUME(name);
        (void)snprintf(field->name, sizeof field->name, "%s", name);
    }
    for (size_t i = 0; i < watch->field_count; i++) {
        cvy_watched_field *old = watched_field_at(watch, watch->fields, i);
        size_t at = 0;
        while (at < count && strcmp(watched_field_at(watch, fields, at)->name, old->name) != 0) {
            at++;
        }
        if (at < count) {
            copy_kept(watch, last_value_of(watched_field_at(watch, fields, at)), last_value_of(old));
        } else if (last_value_of(old)->kind) {
            add_ring_entry(self, CVY_WATCH_WRITTEN, old, &no_kept_value);
        }
    }
    release_watched_fields(watch);
    watch->fields = fields;
    watch->field_count = count;
    return true;
}

void cvy_watch_refresh(cvy_watch_record *watch, const cvy_author *author, const cvy_moment *moment)
{
    if (!watch->component) {
        return;
    }
    const sighting self = {watch, author, moment};
    size_t count = 0;
    if ((!watch->entity && cvy_resource_keep(watch->store, watch->component, &watch->resource)) ||
        (!find_watched_fields(watch, &count) &&
         ((!count && watch->selector[0]) || !watch_fits(watch, count) ||
          !list_watched_fields(&self, count)))) {
        watch->component = NULL;
        add_ring_entry(&self, CVY_WATCH_ENDED, NULL, &no_kept_value);
    }
}

/* Checks the descriptor, and fills in all of the watch that needs no memory. Reports failure. */
static cvy_result plan_watch(cvy_watch_record *watch, const cvy_watch_desc *desc, size_t *field_count)
{
    cvy_store *store = watch->store;
    cvy_component *component = NULL;
    const cvy_result result = cvy_component_register(&store->types, desc->type, CVY_USE_READ, &component);
    if (result) {
        return result;
    }
    const char *name = component->type.name;
    if (desc->entity && !cvy_table_of_entity(store, desc->entity)) {
        return cvy_fail_entity(store, desc->entity, "watch", name);
    }
    if (!desc->entity && !component->type.size) {
        return cvy_fail(&store->context, CVY_ERROR_TYPE,
                        "cannot watch tag %s with no entity, as no resource is a tag", name);
    }
    watch->component = component;
    (void)snprintf(watch->selector, sizeof watch->selector, "%s", desc->field ? desc->field : "");
    find_watched_fields(watch, field_count);
    if (desc->field && (!*field_count || !desc->field[0] || strlen(desc->field) > CVY_MAX_NAME)) {
        return cvy_fail(&store->context, CVY_ERROR_ARGUMENT,
                        "cannot watch \"%.255s\" of %s, which is not among the type's declared `fields`",
                        desc->field, name);
    }
    if (desc->value_size < sizeof(uint64_t)) {
        return cvy_fail(&store->context, CVY_ERROR_ARGUMENT, "cannot watch %s with a value_size below 8",
                        name);
    }
    if (!watch_fits(watch, *field_count)) {
        return cvy_fail(&store->context, CVY_ERROR_LIMIT,
                        "cannot watch %s: its capacity and value_size need more than CVY_MAX_WATCH_BYTES",
                        name);
    }
    return desc->entity ? CVY_OK : cvy_resource_keep(store, component, &watch->resource);
}

cvy_watch_record *cvy_watch_create(cvy_store *store, const cvy_watch_desc *desc)
{
    const cvy_allocator *allocator = &store->context.allocator;
    cvy_watch_record plan = {
        .store = store, .entity = desc->entity, .value_size = desc->value_size, .capacity = desc->capacity};
    size_t field_count = 0;
    /* A sound plan has these. The static analyser cannot see that a failure gives a code. */
    if (plan_watch(&plan, desc, &field_count) || !plan.component || !(plan.entity || plan.resource)) {
        return NULL;
    }
    cvy_watch_record *watch = CVY_NEW(allocator, cvy_watch_record);
    const sighting self = {watch, &(cvy_author){0}, &(cvy_moment){0}};
    if (watch) {
        *watch = plan;
        watch->entries =
            cvy_allocate(allocator, (plan.capacity + 2) * ring_entry_stride(watch), _Alignof(ring_entry));
    }
    if (!watch || !watch->entries || !list_watched_fields(&self, field_count)) {
        cvy_watch_destroy(watch);
        cvy_fail_memory(&store->context, "starting a watch");
        return NULL;
    }
    /* What is there from the start is no change. */
    cvy_watch_observe(watch, cvy_watch_sight(watch), self.author, self.moment);
    watch->count = 0;
    watch->dropped = 0;
    return watch;
}

void cvy_watch_destroy(cvy_watch_record *watch)
{
    if (watch) {
        const cvy_allocator *allocator = &watch->store->context.allocator;
        release_watched_fields(watch);
        cvy_release(allocator, watch->entries, (watch->capacity + 2) * ring_entry_stride(watch),
                    _Alignof(ring_entry));
        CVY_DELETE(allocator, cvy_watch_record, watch);
    }
}

static cvy_watch_value show_kept(const cvy_watch_record *watch, const kept_value *value)
{
    return (cvy_watch_value){value->kind ? value + 1 : NULL, kept_bytes(watch, value),
                             (size_t)CVY_MIN(value->size, SIZE_MAX), value->kind, 0};
}

const cvy_watch_change *cvy_watch_pop(cvy_watch_record *watch)
{
    if (!watch->count) {
        return NULL;
    }
    ring_entry *entry = ring_entry_at(watch, watch->capacity);
    memcpy(entry, ring_entry_at(watch, watch->first), ring_entry_stride(watch));
    watch->first = (watch->first + 1) % watch->capacity;
    watch->count--;
    entry->change.dropped = watch->dropped;
    watch->dropped = 0;
    entry->change.field = entry->field;
    entry->change.name = entry->name;
    entry->change.before = show_kept(watch, value_in_entry(watch, entry, false));
    entry->change.after = show_kept(watch, value_in_entry(watch, entry, true));
    return &entry->change;
}
