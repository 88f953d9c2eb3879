/* Checks, copies, saves and loads what a catalog remembers. */
#include "query/query_state.h"

#include "query/retype_terms.h"
#include "state/save/decoder.h"
#include "state/save/encoder.h"
#include "state/snapshot.h"
#include "state/validate.h"

typedef struct query_progress {
    cvy_query handle;
    uint64_t last_version;
} query_progress;

/* A snapshot's copy. It goes by handle, since queries come and go. */
typedef CVY_VECTOR(query_progress) query_progress_list;

/* Only a load uses this. */
typedef struct loaded_queries {
    cvy_catalog catalog;                  /* of the decoder's store */
    CVY_VECTOR(cvy_query_record *) added; /* to the live catalog, by this load */
    CVY_VECTOR(cvy_term) terms;           /* working memory */
    CVY_VECTOR(cvy_field_value) values;   /* likewise, for those terms */
    bool has_migrated;                    /* some query names a type that has changed since the save */
} loaded_queries;

const char *cvy_query_fault(const cvy_store *store, const cvy_query_record *query)
{
    if (query->seen > store->tables.active_revision || query->last_version > store->context.version) {
        return "has seen the future";
    }
    if (query->seen < store->tables.retired_revision) {
        return NULL; /* its next refresh starts over */
    }
    for (size_t i = 0; i < query->tables.count; i++) {
        const cvy_table *table = query->tables.items[i];
        if (!cvy_query_matches_table(query, table) ||
            (i && query->tables.items[i - 1]->signature >= table->signature)) {
            return "lists a table that does not match, or out of order";
        }
    }
    size_t matching = 0;
    for (size_t i = 0; i < store->tables.active.count; i++) {
        const cvy_table *table = store->tables.active.items[i];
        matching += table->active_since <= query->seen && cvy_query_matches_table(query, table);
    }
    return matching == query->tables.count ? NULL : "has missed a table";
}

static bool validate_queries(const cvy_state *state, cvy_flaw *flaw)
{
    const cvy_catalog *catalog = state->owner;
    for (size_t i = 0; catalog && i < catalog->by_handle.capacity; i++) {
        const cvy_query_record *query = catalog->by_handle.buckets[i].value;
        const char *fault = query ? cvy_query_fault(state->store, query) : NULL;
        if (fault) {
            return cvy_flaw_found(flaw, "query %016llx %s", (unsigned long long)query->handle, fault);
        }
    }
    return true;
}

static cvy_result plan_queries(cvy_state *state, void *copy, const cvy_mirror *mirror)
{
    const cvy_catalog *catalog = state->owner;
    query_progress_list *kept = copy;
    return mirror->restoring || CVY_RESERVE(&state->store->context.allocator, kept, catalog->by_handle.count)
               ? CVY_OK
               : cvy_fail_memory(&state->store->context, "adding queries to a snapshot");
}

/* After a restore, a query that was made since the take is like one that is made now. */
static void commit_queries(cvy_state *state, void *copy, const cvy_mirror *mirror)
{
    const cvy_map *queries = &((cvy_catalog *)state->owner)->by_handle;
    query_progress_list *kept = copy;
    kept->count = mirror->restoring ? kept->count : 0;
    for (size_t i = 0; i < queries->capacity; i++) {
        cvy_query_record *query = queries->buckets[i].value;
        if (query && mirror->restoring) {
            query->last_version = 0;
        } else if (query) {
            kept->items[kept->count++] = (query_progress){query->handle, query->last_version};
        }
    }
    for (size_t i = 0; mirror->restoring && i < kept->count; i++) {
        cvy_query_record *query = cvy_map_find(queries, kept->items[i].handle);
        if (query) {
            query->last_version = kept->items[i].last_version;
        }
    }
}

static void trim_query_progress(cvy_state *state, void *copy)
{
    CVY_SHRINK(&state->store->context.allocator, (query_progress_list *)copy);
}

static void trim_queries(cvy_state *state)
{
    cvy_map_shrink(&state->store->context.allocator, &((cvy_catalog *)state->owner)->by_handle);
}

static void release_query_progress(cvy_state *state, void *copy)
{
    query_progress_list *kept = copy;
    CVY_FREE(&state->store->context.allocator, kept);
}

/* A query's terms, less the implicit ones at their end. */
static size_t count_written_terms(const cvy_query_record *query)
{
    size_t count = query->terms.count;
    while (count && query->terms.items[count - 1].implicit) {
        count--;
    }
    return count;
}

static void mark_query_types(const cvy_state *state, bool *used)
{
    const cvy_map *queries = &((cvy_catalog *)state->owner)->by_handle;
    for (size_t i = 0; i < queries->capacity; i++) {
        const cvy_query_record *query = queries->buckets[i].value;
        for (size_t term = 0; query && !query->local_type && term < query->terms.count; term++) {
            used[query->terms.items[term].component->id] |= !query->terms.items[term].implicit;
        }
    }
}

static void encode_query(cvy_encoder *encoder, cvy_map_bucket entry)
{
    const cvy_query_record *query = entry.value;
    size_t count = count_written_terms(query);
    if (query->local_type) {
        return;
    }
    cvy_section_begin(encoder);
    cvy_encode_u64(encoder, query->handle);
    cvy_encode_u64(encoder, query->last_version);
    cvy_encode_u32(encoder, (uint32_t)count);
    for (const cvy_term_record *term = query->terms.items; term < query->terms.items + count; term++) {
        cvy_encode_u64(encoder, term->component->type.key);
        cvy_encode_u32(encoder, term->access);
        cvy_encode_u32(encoder, term->flags);
        if (term->field) {
            cvy_encode_name(encoder, term->field->name);
            cvy_encode_u64(encoder, term->value);
        }
    }
    cvy_section_end(encoder);
}

static void encode_queries(const cvy_state *state, cvy_encoder *encoder)
{
    cvy_encode_each(encoder, &((cvy_catalog *)state->owner)->by_handle, encode_query);
}

static bool reserve_terms(const cvy_store *store, loaded_queries *self, size_t count)
{
    return CVY_RESERVE(&store->context.allocator, &self->terms, count) &&
           CVY_RESERVE(&store->context.allocator, &self->values, count);
}

/* A value filter on a field or constant that the program's type has lost names no field, and the query is
 * refused. Returns the term's type, or null on failure. */
static cvy_saved_type *decode_term(cvy_decoder *decoder, cvy_term *term, cvy_field_value *named)
{
    cvy_saved_type *saved = cvy_decode_type_key(decoder);
    *term = (cvy_term){.type = saved ? &saved->component->type : NULL};
    term->access = cvy_decode_u32(decoder);
    term->flags = cvy_decode_u32(decoder);
    if (saved && (term->access == CVY_ACCESS_WHERE || term->access == CVY_ACCESS_GROUP_BY)) {
        char name[CVY_MAX_NAME + 1];
        cvy_decode_name(decoder, name);
        named->value = cvy_decode_u64(decoder);
        uint64_t *wanted = term->access == CVY_ACCESS_WHERE ? &named->value : NULL;
        const cvy_field *field =
            saved->migration ? cvy_migration_follow(saved->migration, name, wanted) : NULL;
        named->field = field ? field->name : NULL;
        term->reserved = (uintptr_t)named;
    }
    return saved;
}

/* Queries are decoded before tables, so checking one takes no time to match it. */
static void decode_query(cvy_state *loaded, cvy_decoder *decoder)
{
    loaded_queries *self = loaded->data;
    cvy_catalog *catalog = &self->catalog;
    catalog->store = loaded->store;
    cvy_query handle = cvy_decode_u64(decoder);
    uint64_t last_version = cvy_decode_version(decoder);
    uint32_t count = cvy_decode_u32(decoder);
    if (cvy_decode_fits(decoder, count, 2 * sizeof(uint64_t))) {
        cvy_decode_allocated(decoder, reserve_terms(loaded->store, self, count));
    }
    cvy_saved_type *changed = NULL;
    bool is_local = false;
    for (size_t i = 0; i < count && !decoder->result; i++) {
        cvy_saved_type *saved = decode_term(decoder, &self->terms.items[i], &self->values.items[i]);
        changed = saved && saved->is_changed ? saved : changed;
        is_local |= saved && cvy_type_is_local(&saved->component->type);
    }
    if (!cvy_decode_require(decoder, handle && !cvy_map_find(&catalog->by_handle, handle),
                            "has a handle that is null or taken") ||
        is_local) {
        return;
    }
    const cvy_result result = cvy_catalog_add(catalog, &(cvy_terms){self->terms.items, count}, &handle);
    if (changed && result && result != CVY_ERROR_MEMORY) {
        cvy_decode_lose(changed,
                        "has changed so that a saved query of it is no longer possible, and was left out");
        return;
    }
    self->has_migrated |= changed != NULL;
    cvy_decode_outcome(decoder, result);
    if (!decoder->result) {
        cvy_query_record *query = cvy_map_find(&catalog->by_handle, handle);
        query->last_version = last_version;
    }
}

/* A query keeps its handle through a migration, and so in every later save, though its fields, constants and
 * types have other names or numbers by then. The program may have given that handle to a query of its own. */
static bool can_share_handle(const cvy_query_record *present, const cvy_query_record *loaded)
{
    const size_t count = count_written_terms(present);
    bool same = count == count_written_terms(loaded);
    for (size_t i = 0; same && i < count; i++) {
        const cvy_term_record *ours = &present->terms.items[i];
        const cvy_term_record *theirs = &loaded->terms.items[i];
        const cvy_type *type = &theirs->component->type;
        same = (ours->component->type.key == type->key || type->former_names) &&
               ours->access == theirs->access && ours->flags == theirs->flags;
    }
    return same;
}

static cvy_result provide_query(cvy_catalog *catalog, loaded_queries *self, const cvy_query_record *loaded)
{
    cvy_store *store = catalog->store;
    cvy_query handle = loaded->handle;
    const cvy_query_record *present = cvy_map_find(&catalog->by_handle, handle);
    if (present) {
        /* The handle follows from the terms as they were written, which a migration may have changed. */
        return self->has_migrated || can_share_handle(present, loaded)
                   ? CVY_OK
                   : cvy_fail(&store->context, CVY_ERROR_FORMAT,
                              "cannot load a world whose query %016llx has other terms than this world's",
                              (unsigned long long)handle);
    }
    size_t count = count_written_terms(loaded);
    if (!reserve_terms(store, self, count) ||
        !CVY_RESERVE(&store->context.allocator, &self->added, self->added.count + 1)) {
        return cvy_fail_memory(&store->context, "loading a world");
    }
    for (size_t i = 0; i < count; i++) {
        const cvy_term_record *term = &loaded->terms.items[i];
        self->values.items[i] = (cvy_field_value){term->field ? term->field->name : NULL, term->value};
        self->terms.items[i] =
            (cvy_term){&cvy_component_counterpart(&store->types, term->component)->type, term->access,
                       term->flags, term->field ? (uintptr_t)&self->values.items[i] : 0};
    }
    cvy_result result = cvy_catalog_add(catalog, &(cvy_terms){self->terms.items, count}, &handle);
    if (!result) {
        self->added.items[self->added.count++] = cvy_map_find(&catalog->by_handle, handle);
    }
    return result;
}

static cvy_result provide_queries(cvy_state *live, cvy_state *loaded)
{
    loaded_queries *self = loaded->data;
    const cvy_map *queries = &self->catalog.by_handle;
    /* Keys that come in the order of a larger map would pile up in one that grows as they come. */
    cvy_result result = cvy_map_reserve(&live->store->context.allocator,
                                        &((cvy_catalog *)live->owner)->by_handle, queries->count)
                            ? CVY_OK
                            : cvy_fail_memory(&live->store->context, "loading a world");
    for (size_t i = 0; i < queries->capacity && !result; i++) {
        result =
            queries->buckets[i].value ? provide_query(live->owner, self, queries->buckets[i].value) : CVY_OK;
    }
    return result;
}

static void withdraw_queries(cvy_state *live, cvy_state *loaded)
{
    const loaded_queries *self = loaded->data;
    for (size_t i = 0; i < self->added.count; i++) {
        cvy_catalog_remove(live->owner, self->added.items[i]);
    }
}

static void install_queries(cvy_state *live, cvy_state *loaded)
{
    const cvy_map *queries = &((cvy_catalog *)live->owner)->by_handle;
    const loaded_queries *self = loaded->data;
    for (size_t i = 0; i < queries->capacity; i++) {
        cvy_query_record *query = queries->buckets[i].value;
        if (query) {
            const cvy_query_record *saved = cvy_map_find(&self->catalog.by_handle, query->handle);
            query->last_version = saved ? saved->last_version : 0;
        }
    }
}

static void release_loaded_queries(cvy_state *state, void *data)
{
    loaded_queries *self = data;
    if (self->catalog.store) {
        cvy_catalog_release(&self->catalog);
    }
    CVY_FREE(&state->store->context.allocator, &self->added);
    CVY_FREE(&state->store->context.allocator, &self->terms);
    CVY_FREE(&state->store->context.allocator, &self->values);
}

const cvy_state_kind cvy_queries_kind = {
    .name = "query",
    .size = sizeof(loaded_queries),
    .validate = validate_queries,
    .copy_size = sizeof(query_progress_list),
    .plan_copy = plan_queries,
    .commit_copy = commit_queries,
    .trim_copy = trim_query_progress,
    .release_copy = release_query_progress,
    .tag = "QURY",
    .mark_types = mark_query_types,
    .encode = encode_queries,
    .decode = decode_query,
    .prepare_install = provide_queries,
    .cancel_install = withdraw_queries,
    .install = install_queries,
    .retype = cvy_queries_retype,
    .trim = trim_queries,
    .release = release_loaded_queries,
};

/* A snapshot keeps the serials, so that a replayed frame gets the query handles that it got before. */
static cvy_result plan_serials(cvy_state *state, void *copy, const cvy_mirror *mirror)
{
    cvy_map *live = &((cvy_catalog *)state->owner)->serials;
    cvy_map *to = cvy_mirror_to(mirror, live, copy);
    const cvy_map *from = cvy_mirror_from(mirror, live, copy);
    return cvy_map_reserve(&state->store->context.allocator, to,
                           from->count - CVY_MIN(from->count, to->count))
               ? CVY_OK
               : cvy_fail_memory(&state->store->context, "adding queries to a snapshot");
}

static void commit_serials(cvy_state *state, void *copy, const cvy_mirror *mirror)
{
    cvy_map *live = &((cvy_catalog *)state->owner)->serials;
    cvy_map *to = cvy_mirror_to(mirror, live, copy);
    const cvy_map *from = cvy_mirror_from(mirror, live, copy);
    if (to->count) {
        memset(to->buckets, 0, to->capacity * sizeof *to->buckets);
        to->count = 0;
    }
    for (size_t i = 0; i < from->capacity; i++) {
        if (from->buckets[i].value) {
            cvy_map_insert(to, from->buckets[i].key, from->buckets[i].value);
        }
    }
}

static void encode_serial(cvy_encoder *encoder, cvy_map_bucket entry)
{
    cvy_section_begin(encoder);
    cvy_encode_u64(encoder, entry.key);
    cvy_encode_u64(encoder, (uintptr_t)entry.value);
    cvy_section_end(encoder);
}

static void encode_serials(const cvy_state *state, cvy_encoder *encoder)
{
    cvy_encode_each(encoder, &((cvy_catalog *)state->owner)->serials, encode_serial);
}

static void decode_serial(cvy_state *loaded, cvy_decoder *decoder)
{
    cvy_map *serials = loaded->data;
    uint64_t terms = cvy_decode_u64(decoder);
    uintptr_t serial = (uintptr_t)cvy_decode_counter(decoder);
    if (cvy_decode_require(decoder, serial && !cvy_map_find(serials, terms), "is zero, or repeats another") &&
        cvy_decode_allocated(decoder, cvy_map_reserve(&decoder->store.context.allocator, serials, 1))) {
        cvy_map_insert(serials, terms, (void *)serial);
    }
}

static void install_serials(cvy_state *live, cvy_state *loaded)
{
    CVY_EXCHANGE(cvy_map, ((cvy_catalog *)live->owner)->serials, *(cvy_map *)loaded->data);
}

static void release_serials(cvy_state *state, void *data)
{
    cvy_map_release(&state->store->context.allocator, data);
}

const cvy_state_kind cvy_query_serials_kind = {
    .name = "query serial",
    .size = sizeof(cvy_map),
    .copy_size = sizeof(cvy_map),
    .plan_copy = plan_serials,
    .commit_copy = commit_serials,
    .release_copy = release_serials,
    .tag = "SERL",
    .encode = encode_serials,
    .decode = decode_serial,
    .install = install_serials,
    .release = release_serials,
};
