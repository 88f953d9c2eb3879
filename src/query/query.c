/* Checks terms, and matches them against tables. */
#include "query/query.h"

#include "features/field_index.h"

#include <covey/shards.h>

#include <string.h>

static const char *term_fault(const cvy_term *term)
{
    const uint32_t switches = CVY_OFF | CVY_ON_OR_OFF;
    const uint32_t known =
        CVY_OPTIONAL | CVY_CHANGED | switches | CVY_ROW_LIST | CVY_APPEND | CVY_ANY_OF(UINT16_MAX);
    const cvy_term_traits traits = cvy_traits_of(term->access);
    if (traits.flags & CVY_TRAIT_NAMES_FIELD) {
        return !term->reserved || term->flags ? "names no field, or has flags" : NULL;
    }
    if (!traits.verb || (term->reserved && !(traits.flags & CVY_TRAIT_LOOKS_UP)) || (term->flags & ~known)) {
        return "has an access or a flag that does not exist";
    }
    if ((term->flags & CVY_APPEND) && !(traits.flags & CVY_TRAIT_REPLACES)) {
        return "has CVY_APPEND, which only collecting and reducing terms take";
    }
    if ((term->flags & ~(uint32_t)CVY_APPEND) && traits.role != CVY_ROLE_COLUMN &&
        traits.role != CVY_ROLE_WITH) {
        return "has flags, which only read, write and with terms take";
    }
    if ((term->flags & CVY_OPTIONAL) && (term->flags >= CVY_ANY_OF(1) || (term->flags & CVY_OFF))) {
        return "is optional, so it cannot filter by CVY_ANY_OF or CVY_OFF";
    }
    if ((term->flags & switches) == switches) {
        return "has both CVY_OFF and CVY_ON_OR_OFF";
    }
    return NULL;
}

static const char *term_type_fault(const cvy_term *term)
{
    if ((term->flags & (CVY_OFF | CVY_ON_OR_OFF)) && !(term->type->kind & CVY_ENABLEABLE)) {
        return "asks about switches, but the type is not enableable";
    }
    const cvy_term_traits traits = cvy_traits_of(term->access);
    if ((term->type->kind & CVY_MANAGED_) && traits.space == CVY_SPACE_COMPONENT &&
        (traits.flags & CVY_TRAIT_WRITES)) {
        return "writes a built-in type that only the library changes";
    }
    if ((traits.flags & CVY_TRAIT_PARENTS_FIRST) && cvy_type_is_sparse(term->type)) {
        return "reads a sparse type from parents: use cvy_get_links and CVY_LOOKUP";
    }
    return NULL;
}

cvy_result cvy_terms_check(cvy_store *store, const cvy_terms *terms, const char *owner)
{
    size_t count = terms ? terms->count : 0;
    if (count > CVY_MAX_TERMS) {
        return cvy_fail(&store->context, CVY_ERROR_LIMIT, "%s has %zu terms, more than CVY_MAX_TERMS", owner,
                        count);
    }
    for (size_t i = 0; i < count; i++) {
        if (!terms->items || !terms->items[i].type) {
            return cvy_fail(&store->context, CVY_ERROR_ARGUMENT, "%s has a null term, or one with no type",
                            owner);
        }
        const cvy_term *term = &terms->items[i];
        cvy_component *component = NULL;
        const cvy_use use =
            cvy_traits_of(term->access).flags & CVY_TRAIT_WRITES ? CVY_USE_WRITE : CVY_USE_READ;
        cvy_result result = cvy_component_register(&store->types, term->type, use, &component);
        if (result) {
            return result;
        }
        const char *fault = term_fault(term);
        const char *type_fault = fault ? NULL : term_type_fault(term);
        if (fault || type_fault) {
            return cvy_fail(&store->context, fault ? CVY_ERROR_ARGUMENT : CVY_ERROR_TYPE,
                            "%s has a term for %s that %s", owner, term->type->name,
                            fault ? fault : type_fault);
        }
        const cvy_field_value *named = cvy_term_field_value(term);
        if (named && !cvy_comparable_field(&store->context, component, named->field, owner)) {
            return CVY_ERROR_TYPE;
        }
    }
    return CVY_OK;
}

cvy_component *cvy_term_component(const cvy_store *store, const cvy_term *term)
{
    CVY_ASSERT(cvy_traits_of(term->access).verb);
    return cvy_component_find(&store->types, cvy_key_of(term->type));
}

static void take_terms(const cvy_store *store, cvy_query_record *query, const cvy_terms *terms,
                       cvy_term_role role)
{
    for (size_t i = 0; terms && i < terms->count; i++) {
        const cvy_term *term = &terms->items[i];
        const cvy_term_traits traits = cvy_traits_of(term->access);
        if (traits.role == role) {
            cvy_component *component = cvy_term_component(store, term);
            const cvy_field_value *named = cvy_term_field_value(term);
            query->terms.items[query->terms.count++] =
                (cvy_term_record){.component = component,
                                  .is_sparse = cvy_type_is_sparse(&component->type),
                                  .field = named ? cvy_field_named(&component->type, named->field) : NULL,
                                  .value = named ? named->value : 0,
                                  .access = term->access,
                                  .flags = term->flags,
                                  .writes = traits.flags & CVY_TRAIT_WRITES,
                                  .excludes = role == CVY_ROLE_WITHOUT};
        }
    }
}

/* `trait` is the one that the tag gives a table. */
static void hide_unless_named(cvy_query_record *query, cvy_component *tag, uint32_t trait)
{
    for (size_t i = 0; i < query->terms.count; i++) {
        if (query->terms.items[i].component == tag) {
            return;
        }
    }
    query->terms.items[query->terms.count++] =
        (cvy_term_record){.component = tag, .access = CVY_ACCESS_WITHOUT, .excludes = true, .implicit = true};
    query->hidden_traits |= trait;
}

/* Links a term into its any-of set. Returns how it contradicts an earlier term, or null. */
static const char *relate_term(cvy_query_record *query, size_t index)
{
    cvy_term_record *term = &query->terms.items[index];
    if (term->access == CVY_ACCESS_GROUP_BY &&
        (term->component->type.item_size ||
         (term->field->count != 1 && cvy_field_base(term->field) != CVY_CHAR))) {
        return "groups by an array or a buffer's items, which have no one value, in";
    }
    for (cvy_term_record *earlier = query->terms.items; earlier < term; earlier++) {
        if (earlier->component == term->component && index < query->column_count) {
            return "has two read or write terms for";
        }
        if (earlier->component == term->component && term->excludes && cvy_term_is_demanded(earlier)) {
            return "both requires and excludes";
        }
        if (term->access == CVY_ACCESS_GROUP_BY && earlier->access == CVY_ACCESS_GROUP_BY) {
            return "groups by a second field, of";
        }
        if (term->flags >= CVY_ANY_OF(1) && earlier->flags >> 16 == term->flags >> 16 &&
            !earlier->alternative) {
            earlier->alternative = (uint32_t)index;
            term->follows = true;
        }
    }
    return NULL;
}

cvy_result cvy_query_compile(cvy_store *store, cvy_query_record *query, const cvy_terms *terms,
                             const char *owner)
{
    *query = (cvy_query_record){.terms = query->terms, .tables = query->tables};
    query->terms.count = query->tables.count = 0;
    if (!CVY_RESERVE(&store->context.allocator, &query->terms, (terms ? terms->count : 0) + 3)) {
        return cvy_fail(&store->context, CVY_ERROR_MEMORY, "out of memory while making %s", owner);
    }
    take_terms(store, query, terms, CVY_ROLE_COLUMN);
    query->column_count = query->terms.count;
    take_terms(store, query, terms, CVY_ROLE_WITH);
    query->first_excluded = query->terms.count;
    take_terms(store, query, terms, CVY_ROLE_WITHOUT);
    hide_unless_named(query, store->types.prefab, CVY_TABLE_PREFAB);
    hide_unless_named(query, store->types.disabled, CVY_TABLE_DISABLED);
    /* A shard's world meets this type before it has any query. Other worlds do without the term. */
    cvy_component *ghost = cvy_component_find(&store->types, cvy_key_of(CVY_TYPE(cvy_ghost)));
    if (ghost) {
        hide_unless_named(query, ghost, CVY_TABLE_GHOST);
    }
    for (size_t i = 0; i < query->terms.count; i++) {
        const cvy_term_record *term = &query->terms.items[i];
        const char *fault = relate_term(query, i);
        if (fault) {
            return cvy_fail(&store->context, CVY_ERROR_ARGUMENT, "%s %s %s", owner, fault,
                            term->component->type.name);
        }
        query->filter |= cvy_term_is_required(term) ? cvy_key_filter(term->component->type.key) : 0;
        query->filters_changes |= (term->flags & CVY_CHANGED) != 0;
        query->lists_rows |= (term->flags & CVY_ROW_LIST) != 0;
        query->filters_switches |= cvy_term_filters_switches(term);
        query->filters_rows |= term->is_sparse || term->field;
        query->has_sparse_columns |= term->is_sparse && i < query->column_count && term->component->type.size;
        query->grouping = term->access == CVY_ACCESS_GROUP_BY ? term : query->grouping;
        query->local_type = cvy_type_is_local(&term->component->type) ? term->component : query->local_type;
    }
    return CVY_OK;
}

void cvy_query_free(cvy_store *store, cvy_query_record *query)
{
    CVY_FREE(&store->context.allocator, &query->terms);
    CVY_FREE(&store->context.allocator, &query->tables);
}

void cvy_query_trim(cvy_store *store, cvy_query_record *query)
{
    CVY_FREE(&store->context.allocator, &query->tables);
    query->seen = 0;
}

bool cvy_query_matches_table(const cvy_query_record *query, const cvy_table *table)
{
    if ((query->filter & ~table->filter) | (query->hidden_traits & table->traits)) {
        return false;
    }
    for (size_t i = 0; i < query->terms.count; i++) {
        const cvy_term_record *term = &query->terms.items[i];
        if (term->implicit || term->follows || (term->flags & CVY_OPTIONAL)) {
            continue;
        }
        bool has = term->is_sparse ? !term->excludes : cvy_table_has(table, term->component);
        while (!has && term->alternative) {
            term = &query->terms.items[term->alternative];
            has = term->is_sparse || cvy_table_has(table, term->component);
        }
        if (has == (i >= query->first_excluded)) {
            return false;
        }
    }
    return true;
}

/* Lists the tables of the required component that the fewest tables have. False if none is required. */
static bool find_candidates(const cvy_store *store, const cvy_query_record *query, cvy_table_ids *candidates)
{
    bool found = false;
    for (size_t i = 0; i < query->first_excluded; i++) {
        const cvy_term_record *term = &query->terms.items[i];
        const cvy_table_ids ids = cvy_tables_with(&store->tables, term->component);
        if (cvy_term_is_required(term) && (!found || ids.count < candidates->count)) {
            *candidates = ids;
            found = true;
        }
    }
    return found;
}

/* Appends the matching tables that have become active since `seen`, searching the shorter of two lists. */
static bool append_new_matches(cvy_store *store, cvy_query_record *query, uint64_t seen)
{
    const cvy_tables *tables = &store->tables;
    cvy_table_ids candidates = {0};
    const bool is_narrowed =
        find_candidates(store, query, &candidates) && candidates.count < tables->active.count &&
        tables->active.items[tables->active.count - 1 - candidates.count]->active_since > seen;
    for (size_t left = is_narrowed ? candidates.count : tables->active.count; left;) {
        /* Filters dismiss most tables, but which cannot be predicted. So they are asked without a branch. */
        cvy_table *likely[64];
        size_t count = 0;
        for (; left && count < CVY_LENGTH(likely); left--) {
            cvy_table *table =
                is_narrowed ? tables->items[candidates.items[left - 1]] : tables->active.items[left - 1];
            likely[count] = table;
            const uint64_t objections = (query->filter & ~table->filter) | (table->active_since <= seen);
            count += objections ? 0 : 1;
            left = is_narrowed || table->active_since > seen ? left : 1;
        }
        size_t matched = 0;
        for (size_t i = 0; i < count; i++) {
            if (cvy_query_matches_table(query, likely[i])) {
                likely[matched++] = likely[i];
            }
        }
        if (!CVY_RESERVE(&store->context.allocator, &query->tables, query->tables.count + matched)) {
            return false;
        }
        for (size_t i = 0; i < matched; i++) {
            query->tables.items[query->tables.count++] = likely[i];
        }
    }
    return true;
}

/* Puts the tables from `sorted` on in their places among those before. */
static void sort_tables(cvy_table **tables, size_t sorted, size_t count)
{
    enum {
        MOST_INSERTED = 1024 /* beyond this, sorting them all costs less than making room for each */
    };
    if (count - sorted > MOST_INSERTED) {
        cvy_sort(tables, count, sizeof(cvy_table *), cvy_table_precedes);
        return;
    }
    for (sorted = CVY_MAX(sorted, 1); sorted < count; sorted++) {
        cvy_table *table = tables[sorted];
        /* This binary search has no branch that depends on the signatures, which are random. */
        size_t place = 0;
        for (size_t left = sorted; left > 1; left -= left / 2) {
            place += tables[place + left / 2]->signature < table->signature ? left / 2 : 0;
        }
        place += tables[place]->signature < table->signature;
        memmove((void *)(tables + place + 1), (void *)(tables + place),
                (sorted - place) * sizeof(cvy_table *));
        tables[place] = table;
    }
}

bool cvy_query_match_new_tables(cvy_store *store, cvy_query_record *query)
{
    if (query->seen < store->tables.retired_revision) {
        query->seen = query->tables.count = 0;
    }
    const size_t old_count = query->tables.count;
    if (!append_new_matches(store, query, query->seen)) {
        query->tables.count = old_count;
        return false;
    }
    query->seen = store->tables.active_revision;
    sort_tables(query->tables.items, old_count, query->tables.count);
    return true;
}

size_t cvy_query_rows(const cvy_query_record *query)
{
    size_t rows = 0;
    for (size_t i = 0; i < query->tables.count; i++) {
        rows += query->tables.items[i]->count;
    }
    return rows;
}
