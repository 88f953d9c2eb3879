/* The host's calls on parcels. */
#include "parcels/baseline.h"
#include "parcels/digest.h"
#include "parcels/reader.h"

#include "change/links.h"
#include "features/relations.h"
#include "state/kinds/kept_tables.h"
#include "state/kinds/kinds.h"
#include "world/world.h"

struct cvy_endpoint {
    cvy_world *world;
    cvy_query query;
    cvy_baseline sent; /* has the codec */
    cvy_received received;
    cvy_entity_list matches;
    cvy_parcel_bytes bytes;
};

static void release_endpoint(cvy_id_user *user)
{
    cvy_endpoint *self = CVY_CONTAINER(user, cvy_endpoint, received.user);
    const cvy_allocator *allocator = &self->world->store.context.allocator;
    cvy_baseline_forget(&self->sent);
    cvy_codec_destroy(self->sent.codec);
    cvy_map_release(allocator, &self->received.ids);
    CVY_FREE(allocator, &self->matches);
    CVY_FREE(allocator, &self->bytes);
    CVY_DELETE(allocator, cvy_endpoint, self);
}

static cvy_result check_endpoint_query(cvy_world *world, cvy_query query)
{
    cvy_query_record *record = NULL;
    const cvy_result result = cvy_catalog_find(&world->catalog, query, &record);
    return !result && record->filters_changes
               ? cvy_fail(
                     &world->store.context, CVY_ERROR_ARGUMENT,
                     "an endpoint's query cannot have a CVY_CHANGED term: its baseline finds the changes")
               : result;
}

cvy_endpoint *cvy_endpoint_create_sized(cvy_world *world, const cvy_endpoint_desc *given, size_t desc_size)
{
    const char *call = "cvy_endpoint_create";
    cvy_endpoint_desc desc;
    if (cvy_world_enter(world, CVY_NEED_VALUES, call) ||
        cvy_world_read_desc(world, &desc, sizeof desc, given, desc_size, call) ||
        (desc.query && check_endpoint_query(world, desc.query))) {
        return NULL;
    }
    cvy_store *store = &world->store;
    cvy_codec *codec = cvy_codec_create(store, desc.types);
    cvy_endpoint *self = codec ? CVY_NEW(&store->context.allocator, cvy_endpoint) : NULL;
    if (!self) {
        if (codec) {
            cvy_fail_memory(&store->context, "making an endpoint");
        }
        cvy_codec_destroy(codec);
        return NULL;
    }
    cvy_id_user **users = cvy_id_users(store);
    *self =
        (cvy_endpoint){world, desc.query, .sent.codec = codec, .received.user = {*users, release_endpoint}};
    *users = &self->received.user;
    return self;
}

static cvy_result enter_endpoint(cvy_endpoint *self, cvy_need need, const char *call)
{
    if (!self) {
        cvy_report(NULL, CVY_ERROR_ARGUMENT, "%s was given a null endpoint", call);
        return CVY_ERROR_ARGUMENT;
    }
    return cvy_world_enter(self->world, need, call);
}

void cvy_endpoint_destroy(cvy_endpoint *endpoint)
{
    if (!endpoint || enter_endpoint(endpoint, CVY_NEED_VALUES, __func__)) {
        return;
    }
    cvy_id_user **link = cvy_id_users(&endpoint->world->store);
    while (*link != &endpoint->received.user) {
        link = &(*link)->next;
    }
    *link = endpoint->received.user.next;
    release_endpoint(&endpoint->received.user);
}

/* Lists the matches, but for stand-ins and those that await cleanup. */
static bool list_travellers(cvy_endpoint *self, cvy_view view)
{
    const cvy_store *store = &self->world->store;
    cvy_codec *codec = self->sent.codec;
    const size_t count = cvy_view_count(view).entities;
    self->matches.count = 0;
    codec->result = CVY_OK;
    if (!cvy_codec_allocated(codec, CVY_RESERVE(&store->context.allocator, &self->matches, count))) {
        return false;
    }
    cvy_view_copy(view, self->matches.items, count);
    for (size_t i = 0; i < count; i++) {
        const cvy_entity entity = self->matches.items[i];
        if (cvy_entity_is_whole(store, entity) && !cvy_held_find(store, entity, codec->stand_in).is_held) {
            self->matches.items[self->matches.count++] = entity;
        }
    }
    return true;
}

/* Null, or a type that the entity has and would lose by leaving. */
static const cvy_component *left_behind(const cvy_codec *codec, cvy_entity entity)
{
    const cvy_store *store = codec->store;
    const cvy_table *table = cvy_table_of_entity(store, entity);
    for (size_t i = 1; i < table->column_count + store->sparse_sets.count; i++) {
        const cvy_component *component = i < table->column_count
                                             ? table->columns[i].component
                                             : store->sparse_sets.items[i - table->column_count]->component;
        if (!cvy_codec_lists(codec, component) && !cvy_codec_ignores(codec, component) &&
            !(component->type.kind & CVY_CLEANUP) && cvy_held_find(store, entity, component).is_held &&
            (component != store->types.links || cvy_links_find(store, entity)->parent)) {
            return component;
        }
    }
    return NULL;
}

static cvy_result make_copy_or_move(cvy_endpoint *self, cvy_view view, bool moves)
{
    cvy_codec *codec = self->sent.codec;
    const cvy_entity_list *matches = &self->matches;
    if (!list_travellers(self, view)) {
        return codec->result;
    }
    for (size_t i = 0; moves && !codec->is_open && i < matches->count; i++) {
        const cvy_component *lost = left_behind(codec, matches->items[i]);
        if (lost) {
            return cvy_fail(&codec->store->context, CVY_ERROR_TYPE,
                            "cannot move " CVY_ENTITY_FORMAT
                            " in a parcel: it would lose %s, which the endpoint "
                            "does not list",
                            CVY_ENTITY_PARTS(matches->items[i]), lost->type.name);
        }
    }
    cvy_result result = cvy_codec_write(codec, matches->items, matches->count, &self->bytes);
    if (!moves || result) {
        return result;
    }
    result = cvy_codec_require_whole_values(codec);
    result = result ? result : cvy_codec_retire(codec, matches->items, matches->count);
    if (!result) {
        cvy_stand_ins_sweep(codec->store);
    }
    return result;
}

static cvy_result make_from_baseline(cvy_endpoint *self, cvy_view view, bool is_whole, size_t *entities)
{
    cvy_codec *codec = self->sent.codec;
    if (codec->is_open) {
        return cvy_fail(&codec->store->context, CVY_ERROR_ARGUMENT,
                        "an endpoint that lists no types can only copy and move: give it .types");
    }
    cvy_parcel_contents contents = {0};
    bool ok = cvy_codec_begin(codec, NULL, 0) && cvy_baseline_update(&self->sent, view.query, &contents);
    if (ok && (is_whole || !contents.header.from)) {
        ok = list_travellers(self, view);
        contents = (cvy_parcel_contents){.header = contents.header,
                                         .arrivals = {self->matches.items, self->matches.count}};
        contents.header.kind = CVY_PARCEL_WHOLE;
        contents.header.from = 0;
    }
    if (!ok || cvy_codec_put_parcel(codec, &contents, &self->bytes)) {
        cvy_baseline_forget(&self->sent);
    }
    *entities =
        contents.arrivals.count + contents.changed.count + contents.left.count + contents.destroyed.count;
    return codec->result;
}

cvy_result cvy_parcel_make(cvy_endpoint *endpoint, enum cvy_parcel_kind kind, cvy_parcel *out)
{
    if (out) {
        *out = (cvy_parcel){0};
    }
    cvy_result result = enter_endpoint(endpoint, CVY_NEED_CHANGE, __func__);
    if (result) {
        return result;
    }
    if (!out || !endpoint->query || kind < CVY_PARCEL_CHANGES || kind > CVY_PARCEL_MOVE) {
        return cvy_fail(&endpoint->world->store.context, CVY_ERROR_ARGUMENT, "cvy_parcel_make was given %s",
                        !out               ? "no place for the parcel"
                        : !endpoint->query ? "an endpoint that has no query"
                                           : "an unknown kind of parcel");
    }
    cvy_view view;
    result = cvy_catalog_view(&endpoint->world->catalog, endpoint->query, &view);
    if (result) {
        return result;
    }
    size_t entities = 0;
    endpoint->bytes.count = 0;
    if (kind >= CVY_PARCEL_COPY) {
        result = make_copy_or_move(endpoint, view, kind == CVY_PARCEL_MOVE);
        entities = endpoint->matches.count;
    } else {
        result = make_from_baseline(endpoint, view, kind == CVY_PARCEL_WHOLE, &entities);
    }
    if (!result) {
        *out = (cvy_parcel){endpoint->bytes.items, endpoint->bytes.count, entities};
    }
    return result;
}

static void mark_gone_ids_in_snapshot(cvy_endpoint *self, const cvy_snapshot *snapshot, const void *old_mark)
{
    const cvy_store *store = &self->world->store;
    const cvy_kept_tables *tables = cvy_snapshot_copy(snapshot, cvy_state_of(store, &cvy_tables_kind));
    for (size_t i = 0; i < tables->tables.count; i++) {
        const cvy_kept_table *kept = &tables->tables.items[i];
        const cvy_column *column = kept->count ? cvy_id_column(store, kept->live) : NULL;
        for (size_t row = 0; column && row < kept->count; row++) {
            const cvy_id *ids = (const void *)kept->columns[column - kept->live->columns];
            const uint64_t key = cvy_id_map_key(store, ids[row].value);
            if (cvy_map_find(&self->received.ids, key) == old_mark) {
                cvy_id_map_bucket(&self->received.ids, key)->value = cvy_received_gone_mark(&self->received);
            }
        }
    }
}

/* Forgets the gone ids that neither the world nor a snapshot has, once enough have gathered to pay for that.
 */
static void sweep_gone_ids(cvy_endpoint *self)
{
    enum {
        BUCKETS_PER_GONE_ID = 8 /* that a sweep may read for each new one */
    };
    const cvy_codec *codec = self->sent.codec;
    cvy_received *received = &self->received;
    cvy_map *ids = &received->ids;
    if (received->gone - received->gone_kept <= ids->capacity / BUCKETS_PER_GONE_ID) {
        return;
    }
    const void *old_mark = cvy_received_gone_mark(received);
    received->is_second_mark = !received->is_second_mark;
    for (const cvy_snapshot *at = self->world->snapshots.oldest; at; at = cvy_snapshot_newer(at)) {
        mark_gone_ids_in_snapshot(self, at, old_mark);
    }
    received->gone = 0;
    for (size_t at = 0; at < ids->capacity;) {
        cvy_map_bucket *bucket = &ids->buckets[at];
        if (bucket->value == old_mark &&
            !cvy_gone_id_is_back(codec, cvy_id_map_key(codec->store, bucket->key))) {
            cvy_map_remove(ids, bucket->key); /* another entry may take this bucket */
            continue;
        }
        if (bucket->value && bucket->value != received) {
            bucket->value = cvy_received_gone_mark(received);
            received->gone++;
        }
        at++;
    }
    received->gone_kept = received->gone;
}

cvy_result cvy_parcel_apply(cvy_endpoint *endpoint, const void *bytes, size_t size)
{
    cvy_result result = enter_endpoint(endpoint, CVY_NEED_CHANGE, __func__);
    if (result) {
        return result;
    }
    cvy_codec *codec = endpoint->sent.codec;
    if (!bytes && size) {
        return cvy_fail(&codec->store->context, CVY_ERROR_ARGUMENT, "cvy_parcel_apply was given null bytes");
    }
    result = cvy_codec_receive(codec, bytes, size, NULL, &endpoint->received);
    if (result) {
        return result;
    }
    sweep_gone_ids(endpoint);
    /* The parcel has been applied, even if the rules find no memory. The next sync point catches up. */
    if (codec->family.count) {
        cvy_relations_settle(codec->store, CVY_OK);
    }
    cvy_stand_ins_sweep(codec->store);
    return CVY_OK;
}

cvy_result cvy_parcel_check(cvy_endpoint *endpoint)
{
    cvy_result result = enter_endpoint(endpoint, CVY_NEED_VALUES, __func__);
    if (result) {
        return result;
    }
    cvy_codec *codec = endpoint->sent.codec;
    cvy_store *store = codec->store;
    const cvy_map *ids = &endpoint->received.ids;
    if (!endpoint->received.baseline) {
        return cvy_fail(&store->context, CVY_ERROR_STALE,
                        "cvy_parcel_check: this endpoint has had no whole parcel");
    }
    if (!cvy_codec_begin(codec, NULL, 0) || !cvy_codec_outcome(codec, cvy_ids_expect(store, 0))) {
        return codec->result;
    }
    codec->is_checking = true;
    uint64_t digest = 0;
    uint64_t misplaced = UINT64_MAX; /* the lowest, since the map's order follows its history */
    for (size_t i = 0; i < ids->capacity && !codec->result; i++) {
        const uint64_t id = cvy_id_map_key(store, ids->buckets[i].key);
        const bool is_held = ids->buckets[i].value == &endpoint->received;
        const cvy_entity entity = is_held ? cvy_ids_find(store, id) : 0;
        if (entity && !cvy_held_find(store, entity, codec->stand_in).is_held) {
            digest += cvy_digest_of_entity(codec, entity);
        } else if (is_held || (ids->buckets[i].value && cvy_gone_id_is_back(codec, id))) {
            misplaced = CVY_MIN(misplaced, id);
        }
    }
    if (!codec->result && misplaced != UINT64_MAX) {
        return cvy_fail(&store->context, CVY_ERROR_STALE,
                        "this world differs from the sender of its parcels: " CVY_ID_FORMAT " %s",
                        CVY_ID_PARTS(misplaced),
                        cvy_gone_id_is_back(codec, misplaced) ? "has come back after a parcel took it away"
                                                              : "is no longer here");
    }
    return codec->result || digest == endpoint->received.digest
               ? codec->result
               : cvy_fail(
                     &store->context, CVY_ERROR_STALE,
                     "this world differs from the sender of its parcels, in a type, a value or a parent");
}
