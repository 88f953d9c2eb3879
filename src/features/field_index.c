/* Makes indexes, and keeps them up to date. */
#include "features/field_index.h"

#include "types/field_values.h"

static const cvy_allocator *allocator_of_index(const cvy_field_index *index)
{
    return &index->store->context.allocator;
}

/* An index that nobody reads must not grow for ever. Past this many notes, looking at everything is as quick.
 * That includes the entities whose field is null, which are not listed. */
static void note_in_index(cvy_field_index *index, cvy_entity_list *list, cvy_entity entity)
{
    enum {
        LEAST_NOTES = 4096
    };
    const size_t most =
        2 * (index->listed + index->holders.count) + index->store->index.alive / 4 + LEAST_NOTES;
    index->is_stale =
        index->is_stale || list->count > most || !CVY_PUSH(allocator_of_index(index), list, entity);
}

static void index_follows_moves(cvy_subscriber *subscriber, const cvy_journal_entry *entries, size_t count)
{
    cvy_field_index *index = CVY_CONTAINER(subscriber, cvy_field_index, subscriber);
    cvy_table *const *tables = index->store->tables.items;
    for (const cvy_journal_entry *entry = entries; entry < entries + count && !index->is_stale; entry++) {
        const cvy_table *from = tables[entry->from];
        const cvy_table *to = tables[entry->to];
        /* Even a row that only fills a hole counts, since it leaves behind the stamp of a system's write. */
        if (((from->traits | to->traits) & CVY_TABLE_FOLLOWED) &&
            (cvy_table_has(from, subscriber->component) || cvy_table_has(to, subscriber->component))) {
            note_in_index(index, &index->suspects, entry->entity);
        }
        if (index->field->reserved && (to->traits & CVY_TABLE_GONE) &&
            cvy_holder_find(&index->holders, entry->entity)) {
            note_in_index(index, &index->dead_targets, entry->entity);
        }
    }
}

static void index_hears(cvy_subscriber *subscriber, cvy_news news, cvy_entity entity, const cvy_table *table,
                        const void *lost)
{
    (void)news;
    (void)table;
    (void)lost;
    cvy_field_index *index = CVY_CONTAINER(subscriber, cvy_field_index, subscriber);
    note_in_index(index, &index->suspects, entity);
}

static void index_goes_stale(cvy_subscriber *subscriber)
{
    cvy_field_index *index = CVY_CONTAINER(subscriber, cvy_field_index, subscriber);
    index->is_stale = true;
    index->failed_segment = 0; /* versions may repeat from here on */
}

const cvy_field *cvy_comparable_field(cvy_context *context, const cvy_component *component, const char *name,
                                      const char *owner)
{
    const cvy_field *field = cvy_field_named(&component->type, name);
    const char *fault = cvy_field_value_fault(field);
    if (fault) {
        cvy_fail(context, CVY_ERROR_TYPE, "%s asks for the values of %s.%.255s, which %s", owner,
                 component->type.name, name ? name : "(null)", fault);
    }
    return fault ? NULL : field;
}

cvy_field_index *cvy_field_index_keep(cvy_store *store, cvy_component *component, const cvy_field *field)
{
    for (cvy_subscriber *at = component->subscribers; at; at = at->next_of_type) {
        if (at->hear == index_hears && CVY_CONTAINER(at, cvy_field_index, subscriber)->field == field) {
            return CVY_CONTAINER(at, cvy_field_index, subscriber);
        }
    }
    cvy_field_indexes *indexes = cvy_state_of(store, &cvy_field_indexes_kind)->data;
    cvy_field_index *index = CVY_NEW(&store->context.allocator, cvy_field_index);
    if (!index || !CVY_PUSH(&store->context.allocator, &indexes->all, index)) {
        CVY_DELETE(&store->context.allocator, cvy_field_index, index);
        cvy_fail(&store->context, CVY_ERROR_MEMORY, "out of memory while indexing %s", component->type.name);
        return NULL;
    }
    *index = (cvy_field_index){
        .store = store,
        .subscriber = {.traits = CVY_TABLE_FOLLOWED | (field->reserved ? CVY_TABLE_GONE : 0U),
                       .moved = index_follows_moves,
                       .replaced = index_goes_stale,
                       .component = component,
                       .hear = index_hears},
        .field = field,
        .lock = CVY_MUTEX_INITIALIZER,
        .is_stale = true,
    };
    cvy_journal_subscribe(store, &index->subscriber);
    return index;
}

static bool value_precedes(const void *a, const void *b)
{
    return *(const uint64_t *)a < *(const uint64_t *)b;
}

/* Puts in `found` the distinct values of the field in a component, which may be null, in ascending order. */
static bool find_field_values(cvy_field_index *index, const void *component)
{
    index->found.count = 0;
    if (!component) {
        return true;
    }
    const bool skips_zero = cvy_field_base(index->field) == CVY_ENTITY;
    cvy_field_pass pass = cvy_field_pass_begin(&index->subscriber.component->type, index->field, component);
    for (uint64_t value = 0; cvy_field_pass_next(&pass, &value);) {
        if ((value || !skips_zero) && !CVY_PUSH(allocator_of_index(index), &index->found, value)) {
            return false;
        }
    }
    if (index->found.count > 1) {
        uint64_t *found = index->found.items;
        cvy_sort(found, index->found.count, sizeof *found, value_precedes);
        size_t kept = 1;
        for (size_t i = 1; i < index->found.count; i++) {
            found[kept] = found[i];
            kept += found[kept] != found[kept - 1];
        }
        index->found.count = kept;
    }
    return true;
}

static void clear_listing(cvy_field_index *index, cvy_listing *listing)
{
    if (listing->count > 1) {
        cvy_release(allocator_of_index(index), listing->many, listing->count * sizeof(uint64_t),
                    sizeof(uint64_t));
    }
    index->listed -= listing->count != 0;
    memset(listing, 0, sizeof *listing);
}

static bool list_holder(cvy_field_index *index, uint64_t value, cvy_entity entity)
{
    const size_t values = index->holders.count;
    const cvy_allocator *allocator = allocator_of_index(index);
    return cvy_holder_add(allocator, &index->holders, value, entity) &&
           (!index->field->reserved || cvy_entity_is_whole(index->store, value) ||
            (values == index->holders.count && index->dead_targets.count &&
             index->dead_targets.items[index->dead_targets.count - 1] == value) ||
            CVY_PUSH(allocator, &index->dead_targets, value));
}

/* Lists the entity under the `count` values in `found`, in place of what its id was listed under. */
static bool relist(cvy_field_index *index, cvy_listing *listing, cvy_entity entity, size_t count)
{
    const cvy_allocator *allocator = allocator_of_index(index);
    const uint64_t *found = index->found.items;
    const uint64_t *old = cvy_listing_values(listing);
    bool ok = true;
    for (size_t i = 0, k = 0; ok && (i < listing->count || k < count);) {
        if (i < listing->count && k < count && old[i] == found[k] && listing->entity == entity) {
            i++;
            k++;
        } else if (i < listing->count && (k == count || old[i] <= found[k])) {
            ok = cvy_holder_remove(allocator, &index->holders, old[i++], listing->entity);
        } else {
            ok = list_holder(index, found[k++], entity);
        }
    }
    uint64_t *many = ok && count > 1 ? cvy_allocate(allocator, count * sizeof *many, sizeof *many) : NULL;
    if (!ok || (count > 1 && !many)) {
        return false;
    }
    clear_listing(index, listing);
    if (count) {
        *listing = (cvy_listing){entity, count, .only = found[0]};
        index->listed++;
    }
    if (many) {
        listing->many = memcpy(many, found, count * sizeof *many);
    }
    return true;
}

/* Compares an entity's component, which is null if it has none, with its id's listing, and follows any
 * change. */
static CVY_NOINLINE bool look_at(cvy_field_index *index, cvy_entity entity, const void *component)
{
    if (!find_field_values(index, component)) {
        return false;
    }
    const size_t count = index->found.count;
    cvy_listing *listing = cvy_pages_find(&index->listings, (uint32_t)entity, sizeof *listing);
    if (count == (listing ? listing->count : 0) &&
        (!count || (listing->entity == entity && memcmp(cvy_listing_values(listing), index->found.items,
                                                        count * sizeof(uint64_t)) == 0))) {
        return true;
    }
    listing = cvy_pages_keep(allocator_of_index(index), &index->listings, (uint32_t)entity, sizeof *listing);
    return listing && relist(index, listing, entity, count);
}

/* Looks at consecutive values. Most that a system could have written are as they were. */
static bool look_at_many(cvy_field_index *index, const cvy_entity *entities, const char *values, size_t count)
{
    const cvy_type *type = &index->subscriber.component->type;
    const cvy_field *field = index->field;
    const bool is_one_word =
        !type->item_size && !cvy_field_case(field) && cvy_field_size(field) == 8 && field->count == 1;
    const size_t null_count = cvy_field_base(field) != CVY_ENTITY;
    for (size_t i = 0; i < count; i++, values += type->size) {
        const cvy_listing *listing = cvy_pages_find(&index->listings, (uint32_t)entities[i], sizeof *listing);
        uint64_t value = 0;
        if (is_one_word) {
            memcpy(&value, values + field->offset, sizeof value);
        }
        const bool is_same = is_one_word && listing && listing->only == value &&
                             listing->entity == (value || null_count ? entities[i] : 0);
        if (!is_same && !look_at(index, entities[i], values)) {
            return false;
        }
    }
    return true;
}

/* Looks at whichever entity has an id now. */
static bool look_at_id(cvy_field_index *index, uint32_t id)
{
    const cvy_store *store = index->store;
    const cvy_entity entity =
        cvy_entity_make(id, id < store->index.records.count ? store->index.records.items[id].generation : 0);
    return look_at(index, entity, cvy_held_find(store, entity, index->subscriber.component).value);
}

/* Looks at the values that were stamped after a version; or if `all`, at every value. */
static bool look_at_written(cvy_field_index *index, uint64_t since, bool all)
{
    const cvy_component *component = index->subscriber.component;
    const cvy_sparse_set *set = component->set;
    bool ok = true;
    if (set && (all || atomic_load_explicit(&set->version, memory_order_relaxed) > since)) {
        for (size_t place = 0; ok && place < set->count; place++) {
            ok = (!all && set->versions[place] <= since) ||
                 look_at_many(index, set->entities + place, cvy_sparse_value(set, place), 1);
        }
    }
    const cvy_table_ids ids = cvy_tables_with(&index->store->tables, component);
    for (size_t i = 0; i < ids.count; i++) {
        const cvy_table *table = index->store->tables.items[ids.items[i]];
        const cvy_column *column = table->count ? cvy_table_column(table, component->type.key) : NULL;
        for (size_t row = 0; ok && column && row < table->count; row += CVY_CHUNK_ROWS) {
            ok = (!all && cvy_stamp_version(cvy_table_stamp(table, column, row)) <= since) ||
                 look_at_many(index, cvy_table_entities(table) + row, cvy_column_at(column, row),
                              CVY_MIN(table->count - row, CVY_CHUNK_ROWS));
        }
    }
    return ok;
}

static bool look_at_everything(cvy_field_index *index)
{
    const cvy_component *component = index->subscriber.component;
    bool ok = look_at_written(index, 0, true);
    for (size_t id = 0; ok && id < index->listings.count * CVY_PAGE_ITEMS; id++) {
        const cvy_listing *listing = cvy_pages_find(&index->listings, id, sizeof *listing);
        if (listing && listing->count && !cvy_held_find(index->store, listing->entity, component).is_held) {
            ok = look_at(index, listing->entity, NULL);
        }
        id += listing ? 0 : CVY_PAGE_ITEMS - 1;
    }
    index->dead_targets.count = 0;
    for (size_t i = 0; ok && index->field->reserved && i < index->holders.capacity; i++) {
        const cvy_holder_list *list = &index->holders.lists[i];
        ok = !list->holders || cvy_entity_is_whole(index->store, list->value) ||
             CVY_PUSH(allocator_of_index(index), &index->dead_targets, list->value);
    }
    return ok;
}

static bool look_at_suspects(cvy_field_index *index)
{
    const size_t count = cvy_entities_sort_unique(allocator_of_index(index), index->suspects.items,
                                                  index->suspects.count, &index->holders.spare);
    bool ok = count != SIZE_MAX;
    for (size_t i = 0; ok && i < count; i++) {
        ok = look_at_id(index, (uint32_t)index->suspects.items[i]);
    }
    return ok;
}

static void empty_index(cvy_field_index *index)
{
    const cvy_allocator *allocator = allocator_of_index(index);
    for (size_t id = 0; index->listed; id++) {
        cvy_listing *listing = cvy_pages_find(&index->listings, id, sizeof *listing);
        if (listing) {
            clear_listing(index, listing);
        }
    }
    cvy_pages_free(allocator, &index->listings, sizeof(cvy_listing), false);
    cvy_holder_release(allocator, &index->holders);
    CVY_FREE(allocator, &index->suspects);
    CVY_FREE(allocator, &index->dead_targets);
    CVY_FREE(allocator, &index->found);
    index->is_stale = true;
}

static cvy_result report_index_failure(const cvy_field_index *index)
{
    cvy_fail(&index->store->context, CVY_ERROR_MEMORY, "out of memory while indexing %s.%s",
             index->subscriber.component->type.name, index->field->name);
    return CVY_ERROR_MEMORY;
}

cvy_result cvy_field_index_fail(cvy_field_index *index)
{
    empty_index(index);
    return report_index_failure(index);
}

cvy_result cvy_field_index_refresh(cvy_field_index *index, uint64_t version, bool may_be_written)
{
    bool ok = true;
    if (index->is_stale) {
        index->is_stale = false;
        index->seen = 0;
        ok = look_at_everything(index);
    } else {
        ok = (!index->suspects.count || look_at_suspects(index)) &&
             (index->seen >= version || look_at_written(index, index->seen, false));
    }
    index->suspects.count = 0;
    index->seen = may_be_written ? index->seen : CVY_MAX(index->seen, version);
    atomic_store_explicit(&index->has_notes, index->holders.unsorted.count != 0, memory_order_release);
    return ok ? CVY_OK : cvy_field_index_fail(index);
}

void cvy_field_index_open_for_system(cvy_field_index *index, uint64_t version, uint64_t segment)
{
    cvy_mutex_lock(&index->lock);
    if (segment && segment == index->failed_segment) {
        report_index_failure(index);
    } else if (cvy_field_index_refresh(index, version, false)) {
        index->failed_segment = segment;
    } else {
        cvy_holder_sort_all(allocator_of_index(index), &index->holders);
        atomic_store_explicit(&index->has_notes, false, memory_order_release);
    }
    cvy_mutex_unlock(&index->lock);
}

/* Sorts a list, unless its notes leave the first `needed` entries as they are. Any thread that holds the
 * index may ask, so this takes the lock. */
static CVY_NOINLINE void sort_for_reading(cvy_field_index *index, cvy_holder_list *list, size_t needed)
{
    cvy_mutex_lock(&index->lock);
    if (list->sorted != list->count &&
        (needed > list->sorted || (uint32_t)list->many[needed - 1] >= (uint32_t)list->many[list->sorted])) {
        cvy_holder_sort(allocator_of_index(index), &index->holders, list);
    }
    cvy_mutex_unlock(&index->lock);
}

CVY_INLINE cvy_entities first_holders(const cvy_field_index *index, uint64_t value, size_t most)
{
    cvy_holder_list *list = index ? cvy_holder_find(&index->holders, value) : NULL;
    if (list && list->capacity > CVY_LONGEST_SHORT_LIST &&
        atomic_load_explicit(&index->has_notes, memory_order_acquire)) {
        sort_for_reading((cvy_field_index *)index, list, most);
    }
    return list ? (cvy_entities){cvy_holder_entries(list), CVY_MIN(list->holders, most)} : (cvy_entities){0};
}

cvy_entities cvy_holders(const cvy_field_index *index, uint64_t value)
{
    return first_holders(index, value, SIZE_MAX);
}

cvy_entity cvy_holder_at(const cvy_field_index *index, uint64_t value, size_t place)
{
    const cvy_entities first = first_holders(index, value, place + 1);
    return place < first.count ? first.items[place] : 0;
}

static void trim_indexes(cvy_state *state)
{
    cvy_field_indexes *indexes = state->data;
    for (size_t i = 0; i < indexes->all.count; i++) {
        empty_index(indexes->all.items[i]);
    }
    CVY_FREE(&state->store->context.allocator, &indexes->doomed);
}

static void delete_index(cvy_field_index *index)
{
    cvy_journal_unsubscribe(index->store, &index->subscriber);
    cvy_mutex_destroy(&index->lock);
    CVY_DELETE(allocator_of_index(index), cvy_field_index, index);
}

/* Systems have taken indexes on the fields that their types have now, and the others were emptied by a trim.
 */
static void delete_indexes_of_lost_fields(cvy_state *state, void *copy)
{
    (void)copy;
    cvy_field_indexes *indexes = state->data;
    size_t left = 0;
    for (size_t i = 0; i < indexes->all.count; i++) {
        cvy_field_index *index = indexes->all.items[i];
        const cvy_fields *fields = &index->subscriber.component->fields;
        if (cvy_lies_in(index->field, fields->items, fields->count * sizeof(cvy_field))) {
            indexes->all.items[left++] = index;
        } else {
            delete_index(index);
        }
    }
    indexes->all.count = left;
    indexes->relations.count = indexes->types_searched = 0;
}

static void release_indexes(cvy_state *state, void *data)
{
    cvy_field_indexes *indexes = data;
    trim_indexes(state);
    while (indexes->all.count) {
        delete_index(indexes->all.items[--indexes->all.count]);
    }
    CVY_FREE(&state->store->context.allocator, &indexes->all);
    CVY_FREE(&state->store->context.allocator, &indexes->relations);
}

const cvy_state_kind cvy_field_indexes_kind = {
    .name = "index",
    .size = sizeof(cvy_field_indexes),
    .after_retyping = delete_indexes_of_lost_fields,
    .trim = trim_indexes,
    .release = release_indexes,
};
