/* Evaluates filters, a chunk at a time. */
#include "query/filter.h"

#include "types/field_values.h"

#include <string.h>

static bool sparse_values_changed(const cvy_sparse_set *set, const cvy_table *table, size_t row,
                                  uint64_t since)
{
    const bool any = set && atomic_load_explicit(&set->version, memory_order_relaxed) > since;
    for (const size_t end = any ? CVY_MIN(table->count, row + CVY_CHUNK_ROWS) : 0; row < end; row++) {
        const size_t place = cvy_sparse_place_of_living(set, cvy_table_entities(table)[row]);
        if (place != CVY_NO_PLACE && set->versions[place] > since) {
            return true;
        }
    }
    return false;
}

bool cvy_chunk_changed(cvy_view view, const cvy_table *table, size_t row)
{
    /* New rows count even in a table that lacks every changed type, since they may just have lost one. */
    if (cvy_column_changed(table, table->columns, row, view.since)) {
        return true;
    }
    for (size_t i = 0; i < view.query->first_excluded; i++) {
        const cvy_term_record *term = &view.query->terms.items[i];
        const uint64_t key = term->component->type.key;
        if ((term->flags & CVY_CHANGED) &&
            (cvy_column_changed(table, cvy_table_column(table, key), row, view.since) ||
             sparse_values_changed(term->component->set, table, row, view.since) ||
             ((term->component->type.kind & CVY_ENABLEABLE) &&
              cvy_column_changed(table, cvy_table_column(table, cvy_switch_key(key)), row, view.since)))) {
            return true;
        }
    }
    return false;
}

/* Packs up to 64 bytes, each 0 or 1, into bits. */
static uint64_t pack_switches(const char *switches, size_t count)
{
    uint64_t bits = 0;
    size_t at = 0;
    for (; at + 8 <= count; at += 8) {
        uint64_t bytes = 0;
        memcpy(&bytes, switches + at, sizeof bytes);
        bits |= (bytes * UINT64_C(0x0102040810204080)) >> 56 << at;
    }
    for (; at < count; at++) {
        bits |= (uint64_t)(unsigned char)switches[at] << at;
    }
    return bits;
}

static bool has_value(const cvy_term_record *term, const void *component)
{
    cvy_field_pass pass = cvy_field_pass_begin(&term->component->type, term->field, component);
    uint64_t value = 0;
    while (cvy_field_pass_next(&pass, &value)) {
        if (value == term->value) {
            return true;
        }
    }
    return false;
}

/* Returns those of the rows in one word of a mask, from `first` on, that satisfy a sparse or value term. */
static uint64_t admit_each_row(const cvy_term_record *term, const cvy_table *table, size_t first,
                               uint64_t rows)
{
    const cvy_sparse_set *set = term->component->set;
    const cvy_column *column = term->is_sparse ? NULL : cvy_table_column(table, term->component->type.key);
    uint64_t admitted = 0;
    for (; rows; rows &= rows - 1) {
        const size_t row = first + cvy_lowest_bit(rows);
        const size_t place = column ? row : cvy_sparse_place_of_living(set, cvy_table_entities(table)[row]);
        const bool has =
            place != CVY_NO_PLACE &&
            (!cvy_term_filters_values(term) ||
             has_value(term, column ? cvy_column_at(column, row) : cvy_sparse_value(set, place)));
        admitted |= has != term->excludes ? rows & -rows : 0;
    }
    return admitted;
}

/* Adds to `admitted` the rows of a chunk that satisfy one term. It may leave out those that are not `among`
 * some.
 */
static void admit_rows(const cvy_term_record *term, const cvy_table *table, size_t row, size_t rows,
                       const cvy_mask *among, cvy_mask *admitted)
{
    const bool asks_each = term->is_sparse || cvy_term_filters_values(term);
    const cvy_column *switches = cvy_term_filters_switches(term)
                                     ? cvy_table_column(table, cvy_switch_key(term->component->type.key))
                                     : NULL;
    if (!asks_each && !switches) {
        *admitted = cvy_table_has(table, term->component) ? cvy_full_mask : *admitted;
        return;
    }
    for (size_t at = 0; at < rows; at += 64) {
        uint64_t word = among->words[at / 64] & cvy_block_rows_below(at / 64, rows);
        if (switches) {
            const uint64_t off = pack_switches(switches->data + row + at, CVY_MIN(rows - at, 64));
            word &= term->flags & CVY_OFF ? off : ~off;
        }
        admitted->words[at / 64] |= asks_each && word ? admit_each_row(term, table, row + at, word) : word;
    }
}

size_t cvy_chunk_select(const cvy_query_record *query, const cvy_table *table, size_t row,
                        const cvy_mask *among, cvy_mask *mask)
{
    CVY_ASSERT(row % CVY_CHUNK_ROWS == 0 && row < table->count);
    size_t rows = CVY_MIN(table->count - row, CVY_CHUNK_ROWS);
    if (!query->filters_rows && (!query->filters_switches || !(table->traits & CVY_TABLE_SWITCHES))) {
        return rows;
    }
    *mask = *among;
    for (size_t i = 0; i < query->terms.count; i++) {
        const cvy_term_record *term = &query->terms.items[i];
        if (term->follows || (term->flags & CVY_OPTIONAL) ||
            !(term->alternative || term->is_sparse || term->field || cvy_term_filters_switches(term))) {
            continue;
        }
        cvy_mask admitted = {{0}};
        admit_rows(term, table, row, rows, mask, &admitted);
        while (term->alternative) {
            term = &query->terms.items[term->alternative];
            admit_rows(term, table, row, rows, mask, &admitted);
        }
        cvy_mask_intersect(mask, mask, &admitted);
    }
    return cvy_mask_count(mask, 0, rows);
}

size_t cvy_view_filter(cvy_view view, const cvy_table *table, size_t row, const cvy_mask *among,
                       cvy_mask *mask)
{
    return view.query->filters_changes && !cvy_chunk_changed(view, table, row)
               ? 0
               : cvy_chunk_select(view.query, table, row, among, mask);
}

const cvy_sparse_set *cvy_query_smallest_set(const cvy_query_record *query)
{
    static const cvy_sparse_set empty;
    const cvy_sparse_set *smallest = NULL;
    for (size_t i = 0; query->filters_rows && i < query->first_excluded; i++) {
        const cvy_term_record *term = &query->terms.items[i];
        const cvy_sparse_set *set = term->component->set ? term->component->set : &empty;
        if (term->is_sparse && cvy_term_is_demanded(term) && (!smallest || set->count < smallest->count)) {
            smallest = set;
        }
    }
    return smallest;
}

static bool has_and_lacks_its_types(const cvy_store *store, const cvy_query_record *query, cvy_entity entity)
{
    for (size_t i = 0; i < query->terms.count; i++) {
        const cvy_term_record *term = &query->terms.items[i];
        if (term->follows || (term->flags & CVY_OPTIONAL)) {
            continue;
        }
        bool has = cvy_held_find(store, entity, term->component).is_held;
        while (!has && term->alternative) {
            term = &query->terms.items[term->alternative];
            has = cvy_held_find(store, entity, term->component).is_held;
        }
        if (has == term->excludes) {
            return false;
        }
    }
    return true;
}

size_t cvy_query_count_by_types(const cvy_store *store, const cvy_query_record *query, size_t enough)
{
    const cvy_sparse_set *set = cvy_query_smallest_set(query);
    size_t count = 0;
    for (size_t i = 0; i < (set ? 1 : query->tables.count) && count < enough; i++) {
        const size_t rows = set ? set->count : query->tables.items[i]->count;
        const cvy_entity *entities = set ? set->entities : cvy_table_entities(query->tables.items[i]);
        count += query->filters_rows ? 0 : rows;
        for (size_t at = 0; query->filters_rows && at < rows && count < enough; at++) {
            count += has_and_lacks_its_types(store, query, entities[at]);
        }
    }
    return count;
}

cvy_match_counts cvy_view_count(cvy_view view)
{
    cvy_match_counts counts = {0};
    for (size_t i = 0; i < view.query->tables.count; i++) {
        const cvy_table *table = view.query->tables.items[i];
        if (!cvy_query_is_filtered(view.query)) {
            counts.entities += table->count;
            counts.chunks += cvy_divide_up(table->count, CVY_CHUNK_ROWS);
            continue;
        }
        for (size_t row = 0; row < table->count; row += CVY_CHUNK_ROWS) {
            cvy_mask mask;
            size_t passed = cvy_view_filter(view, table, row, &cvy_full_mask, &mask);
            counts.entities += passed;
            counts.chunks += passed != 0;
        }
    }
    return counts;
}

void cvy_view_copy(cvy_view view, cvy_entity *out, size_t capacity)
{
    for (size_t i = 0; i < view.query->tables.count; i++) {
        const cvy_table *table = view.query->tables.items[i];
        for (size_t row = 0; row < table->count && capacity; row += CVY_CHUNK_ROWS) {
            const cvy_entity *entities = cvy_table_entities(table) + row;
            size_t rows = CVY_MIN(table->count - row, CVY_CHUNK_ROWS);
            cvy_mask mask;
            size_t passed = cvy_view_filter(view, table, row, &cvy_full_mask, &mask);
            size_t count = CVY_MIN(passed, capacity);
            if (passed == rows) {
                memcpy(out, entities, count * sizeof *out);
            }
            for (size_t done = 0, at = 0; passed != rows && done < count; done++, at++) {
                at = cvy_mask_seek(&mask, at, rows);
                out[done] = entities[at];
            }
            out += count;
            capacity -= count;
        }
    }
}
