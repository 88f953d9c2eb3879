/* Evaluates change and switch filters, a chunk at a time. */
#include "query/filter.h"

#include <string.h>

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

/* Adds to `admitted` the rows of a chunk that satisfy one term. */
static void admit_rows(const cvy_term_record *term, const cvy_table *table, size_t row, size_t rows,
                       cvy_mask *admitted)
{
    if (!cvy_term_filters_switches(term)) {
        if (cvy_table_has(table, term->component)) {
            *admitted = cvy_full_mask;
        }
        return;
    }
    const cvy_column *switches = cvy_table_column(table, cvy_switch_key(term->component->type.key));
    for (size_t at = 0; switches && at < rows; at += 64) {
        uint64_t off = pack_switches(switches->data + row + at, CVY_MIN(rows - at, 64));
        admitted->words[at / 64] |= term->flags & CVY_OFF ? off : ~off;
    }
}

size_t cvy_chunk_switched_on(const cvy_query_record *query, const cvy_table *table, size_t row,
                             cvy_mask *mask)
{
    CVY_ASSERT(row % CVY_CHUNK_ROWS == 0 && row < table->count);
    size_t rows = CVY_MIN(table->count - row, CVY_CHUNK_ROWS);
    if (!query->filters_switches || !(table->traits & CVY_TABLE_SWITCHES)) {
        return rows;
    }
    *mask = cvy_full_mask;
    for (size_t i = 0; i < query->first_excluded; i++) {
        const cvy_term_record *term = &query->terms.items[i];
        if (term->follows || (!term->alternative && !cvy_term_filters_switches(term))) {
            continue;
        }
        cvy_mask admitted = {{0}};
        admit_rows(term, table, row, rows, &admitted);
        while (term->alternative) {
            term = &query->terms.items[term->alternative];
            admit_rows(term, table, row, rows, &admitted);
        }
        for (size_t word = 0; word * 64 < rows; word++) {
            mask->words[word] &= admitted.words[word];
        }
    }
    return cvy_mask_count(mask, 0, rows);
}

size_t cvy_view_filter(cvy_view view, const cvy_table *table, size_t row, cvy_mask *mask)
{
    return view.query->filters_changes && !cvy_chunk_changed(view, table, row)
               ? 0
               : cvy_chunk_switched_on(view.query, table, row, mask);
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
            size_t passed = cvy_view_filter(view, table, row, &mask);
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
            size_t passed = cvy_view_filter(view, table, row, &mask);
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
