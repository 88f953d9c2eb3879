/* Keeps an ancestry right. A refresh first forgets every row that a note may have made wrong, and only then
 * learns those rows again. So whatever depth it finds on the way up to a root can be trusted. */
#include "query/ancestry.h"

#include "change/links.h"

enum {
    LEAST_BUDGET = 64,
    MOST_SEARCHED_LAYERS = 32 /* a chunk with more is grouped again when one of its depths changes */
};

static void note_entity(cvy_ancestry *self, cvy_entity entity, bool has_new_parent)
{
    self->is_void |= self->notes.count >= self->budget;
    if (!self->is_void) {
        self->notes.items[self->notes.count++] = (cvy_ancestry_note){entity, has_new_parent};
    }
}

/* An entity that ends or loses its links needs no note. Its children go with it, and its row is either cut
 * off or filled by another move. */
static void note_moves(cvy_subscriber *subscriber, const cvy_journal_entry *entries, size_t count)
{
    cvy_ancestry *self = CVY_CONTAINER(subscriber, cvy_ancestry, subscriber);
    for (size_t i = 0; i < count && !self->is_void; i++) {
        if (entries[i].to) {
            note_entity(self, entries[i].entity, false);
        }
    }
}

static void note_new_parent(cvy_subscriber *subscriber, cvy_entity child)
{
    note_entity(CVY_CONTAINER(subscriber, cvy_ancestry, subscriber), child, true);
}

static void note_replacement(cvy_subscriber *subscriber)
{
    CVY_CONTAINER(subscriber, cvy_ancestry, subscriber)->is_void = true;
}

cvy_ancestry *cvy_ancestry_create(cvy_store *store)
{
    cvy_ancestry *self = CVY_NEW(&store->context.allocator, cvy_ancestry);
    if (self) {
        self->is_void = true;
        self->subscriber = (cvy_subscriber){.traits = CVY_TABLE_LINKS,
                                            .moved = note_moves,
                                            .reparented = note_new_parent,
                                            .replaced = note_replacement};
        cvy_journal_subscribe(store, &self->subscriber);
    }
    return self;
}

void cvy_ancestry_trim(cvy_store *store, cvy_ancestry *self)
{
    const cvy_allocator *allocator = &store->context.allocator;
    if (!self) {
        return;
    }
    for (size_t id = 0; id < self->by_table.count; id++) {
        cvy_ancestry_table *known = self->by_table.items[id];
        if (!known) {
            continue;
        }
        for (size_t i = 0; i < known->chunks.count; i++) {
            CVY_FREE(allocator, &known->chunks.items[i].layers);
        }
        CVY_FREE(allocator, &known->chunks);
        CVY_FREE(allocator, &known->depths);
        CVY_FREE(allocator, &known->parents);
        CVY_FREE(allocator, &known->parent_values);
        CVY_DELETE(allocator, cvy_ancestry_table, known);
    }
    CVY_FREE(allocator, &self->by_table);
    CVY_FREE(allocator, &self->followed);
    CVY_FREE(allocator, &self->notes);
    CVY_FREE(allocator, &self->parent_columns);
    CVY_FREE(allocator, &self->parent_tables);
    CVY_FREE(allocator, &self->matched_chunks);
    CVY_FREE(allocator, &self->forgotten);
    CVY_FREE(allocator, &self->others);
    cvy_map_release(allocator, &self->other_depths);
    self->other_depths = (cvy_map){0};
    self->is_void = true;
}

void cvy_ancestry_destroy(cvy_store *store, cvy_ancestry *self)
{
    if (self) {
        cvy_journal_unsubscribe(store, &self->subscriber);
        cvy_ancestry_trim(store, self);
        CVY_FREE(&store->context.allocator, &self->parent_types);
        CVY_DELETE(&store->context.allocator, cvy_ancestry, self);
    }
}

/* Puts a row into the layer of its depth, or takes it out. If that is not quick, it drops the layers. */
static void flip_in_layer(cvy_ancestry_table *known, size_t row, bool enters)
{
    cvy_ancestry_chunk *chunk = &known->chunks.items[row / CVY_CHUNK_ROWS];
    chunk->has_layers &= chunk->layers.count <= MOST_SEARCHED_LAYERS;
    if (!chunk->has_layers) {
        return;
    }
    cvy_layer *layer = chunk->layers.items;
    cvy_layer *end = layer + chunk->layers.count;
    while (layer < end && layer->depth != known->depths.items[row]) {
        layer++;
    }
    if (layer == end) {
        CVY_ASSERT(enters);
        if (chunk->layers.count == chunk->layers.capacity) {
            chunk->has_layers = false;
            return;
        }
        *layer = (cvy_layer){.depth = known->depths.items[row]};
        chunk->layers.count++;
    }
    CVY_ASSERT(cvy_mask_has(&layer->rows, row % CVY_CHUNK_ROWS) != enters);
    cvy_mask_flip(&layer->rows, row % CVY_CHUNK_ROWS);
    if (enters) {
        layer->count++;
    } else if (!--layer->count) {
        *layer = chunk->layers.items[--chunk->layers.count];
    }
}

/* Makes a chunk's layers from the depths of its rows. */
static bool make_layers(const cvy_allocator *allocator, cvy_ancestry_table *known, size_t first)
{
    enum {
        BUCKETS = 2 * CVY_CHUNK_ROWS
    };
    cvy_ancestry_chunk *chunk = &known->chunks.items[first / CVY_CHUNK_ROWS];
    const size_t rows = CVY_MIN(known->depths.count - first, CVY_CHUNK_ROWS);
    uint16_t by_depth[BUCKETS] = {0}; /* open addressing, from a depth to its layer's number plus one */
    chunk->layers.count = 0;
    for (size_t row = 0; row < rows; row++) {
        const uint32_t depth = known->depths.items[first + row];
        size_t at = depth % BUCKETS;
        while (by_depth[at] && chunk->layers.items[by_depth[at] - 1].depth != depth) {
            at = (at + 1) % BUCKETS;
        }
        if (!by_depth[at]) {
            if (!CVY_PUSH(allocator, &chunk->layers, (cvy_layer){.depth = depth})) {
                return false;
            }
            by_depth[at] = (uint16_t)chunk->layers.count;
        }
        cvy_layer *layer = &chunk->layers.items[by_depth[at] - 1];
        cvy_mask_flip(&layer->rows, row);
        layer->count++;
    }
    chunk->has_layers = true;
    return true;
}

/* Drops the rows that the table has lost, and adds with an unknown depth those that it has gained. */
static bool fit_rows(const cvy_allocator *allocator, cvy_ancestry_table *known)
{
    const size_t count = known->table->count;
    for (; known->depths.count > count; known->depths.count--) {
        flip_in_layer(known, known->depths.count - 1, false);
        known->chunks.items[(known->depths.count - 1) / CVY_CHUNK_ROWS].has_parent_chunks = false;
    }
    known->first_new = known->parents.count = known->parent_values.count = known->depths.count;
    if (!CVY_EXTEND(allocator, &known->chunks, cvy_divide_up(count, CVY_CHUNK_ROWS))) {
        return false;
    }
    for (size_t i = cvy_divide_up(known->first_new, CVY_CHUNK_ROWS); i * CVY_CHUNK_ROWS < count; i++) {
        known->chunks.items[i].has_layers = known->chunks.items[i].has_parent_chunks = false;
    }
    return CVY_EXTEND(allocator, &known->depths, count) && CVY_EXTEND(allocator, &known->parents, count) &&
           CVY_EXTEND(allocator, &known->parent_values, count);
}

static bool forget_entity(const cvy_store *store, cvy_ancestry *self, cvy_entity entity)
{
    const cvy_record *record = cvy_record_of(&store->index, entity);
    cvy_ancestry_table *known = cvy_ancestry_of(self, record->table);
    if (!known || !known->depths.items[record->row]) {
        return true;
    }
    flip_in_layer(known, record->row, false);
    known->depths.items[record->row] = 0;
    return CVY_PUSH(&store->context.allocator, &self->forgotten, (cvy_place){record->table, record->row});
}

/* Forgets each noted entity and its children, or all its descendants if it has a new parent. False if that
 * would take more than the budget, or memory runs out. */
static bool forget_noted(const cvy_store *store, cvy_ancestry *self)
{
    size_t left = self->budget;
    for (size_t i = 0; i < self->notes.count; i++) {
        const cvy_ancestry_note note = self->notes.items[i];
        for (cvy_entity at = cvy_index_find(&store->index, note.entity) ? note.entity : 0; at;
             at = cvy_tree_next(store, note.entity, at, at != note.entity && !note.has_new_parent)) {
            self->work++;
            if (!left-- || !forget_entity(store, self, at)) {
                return false;
            }
        }
    }
    return true;
}

static cvy_entity parent_of(const cvy_store *store, cvy_entity entity)
{
    const cvy_links *links = cvy_links_find(store, entity);
    CVY_ASSUME(links);
    return links->parent;
}

/* Zero if the entity's depth is unknown. */
static uint32_t known_depth(const cvy_store *store, const cvy_ancestry *self, cvy_entity entity)
{
    const cvy_record *record = cvy_record_of(&store->index, entity);
    const cvy_ancestry_table *known = cvy_ancestry_of(self, record->table);
    return known ? known->depths.items[record->row]
                 : (uint32_t)(uintptr_t)cvy_map_find(&self->other_depths, entity);
}

static void learn_parent_value(cvy_ancestry *self, cvy_ancestry_table *known, size_t row)
{
    const cvy_place parent = known->parents.items[row];
    cvy_parent_column *column = &self->parent_columns.items[parent.table];
    if (!column->holds_parents) {
        *column = (cvy_parent_column){self->value_type->items[parent.table], true};
        self->parent_tables.items[self->parent_tables.count++] = parent.table;
    }
    known->parent_values.items[row] = cvy_parent_value(self->value_type, parent);
}

/* A column moves when its table grows, which is rare enough that all parent values are then learnt again. */
static void follow_parent_columns(cvy_ancestry *self)
{
    bool moved = self->value_type != self->parent_types.items[0];
    self->value_type = self->parent_types.items[0];
    for (size_t i = 0; i < self->parent_tables.count; i++) {
        const uint32_t id = self->parent_tables.items[i];
        moved |= self->parent_columns.items[id].data != self->value_type->items[id];
    }
    while (moved && self->parent_tables.count) {
        self->parent_columns.items[self->parent_tables.items[--self->parent_tables.count]].holds_parents =
            false;
    }
    for (size_t i = 0; moved && i < self->followed.count; i++) {
        cvy_ancestry_table *known = self->followed.items[i];
        self->work += known->first_new;
        for (size_t row = 0; row < known->first_new; row++) {
            if (known->depths.items[row]) {
                learn_parent_value(self, known, row);
            }
        }
    }
}

static void learn_row(const cvy_store *store, cvy_ancestry *self, cvy_ancestry_table *known, size_t row,
                      uint32_t depth, cvy_entity parent)
{
    const cvy_record *above = parent ? cvy_record_of(&store->index, parent) : &(cvy_record){0};
    known->depths.items[row] = depth;
    cvy_place *place = &known->parents.items[row];
    known->chunks.items[row / CVY_CHUNK_ROWS].has_parent_chunks &=
        place->table == above->table && place->row == above->row;
    *place = (cvy_place){above->table, above->row};
    learn_parent_value(self, known, row);
    flip_in_layer(known, row, true);
}

/* Learns the depths of an entity and of its ancestors, up to the first that is known, and returns the
 * entity's. Zero if memory runs out. */
static CVY_NOINLINE uint32_t learn_ancestors(const cvy_store *store, cvy_ancestry *self, cvy_entity entity)
{
    const cvy_allocator *allocator = &store->context.allocator;
    uint32_t deepest = 0;
    cvy_entity top = entity;
    for (; top && !known_depth(store, self, top); top = parent_of(store, top)) {
        deepest++;
    }
    self->work += deepest;
    deepest += top ? known_depth(store, self, top) : 0;
    for (uint32_t depth = deepest; entity != top; depth--) {
        const cvy_record *record = cvy_record_of(&store->index, entity);
        cvy_ancestry_table *known = cvy_ancestry_of(self, record->table);
        const cvy_entity parent = parent_of(store, entity);
        if (known) {
            learn_row(store, self, known, record->row, depth, parent);
        } else if (cvy_map_reserve(allocator, &self->other_depths, 1) &&
                   CVY_PUSH(allocator, &self->others, entity)) {
            cvy_map_insert(&self->other_depths, entity, (void *)(uintptr_t)depth);
        } else {
            return 0;
        }
        entity = parent;
    }
    return deepest;
}

/* Learns those of the rows [begin, end) that are unknown. */
static bool learn_rows(const cvy_store *store, cvy_ancestry *self, cvy_ancestry_table *known, size_t begin,
                       size_t end)
{
    const cvy_links *links = cvy_column_at(cvy_table_column(known->table, store->types.links->type.key), 0);
    self->work += end - begin;
    for (size_t row = begin; row < end; row++) {
        if (known->depths.items[row]) {
            continue;
        }
        const cvy_entity parent = links[row].parent;
        uint32_t above = parent ? known_depth(store, self, parent) : 0;
        if (parent && !above) {
            above = learn_ancestors(store, self, parent);
            if (!above) {
                return false;
            }
        }
        learn_row(store, self, known, row, above + 1, parent);
    }
    return true;
}

/* Applies the notes to the tables that are followed. If that fails, no table is followed any more. */
static void catch_up(const cvy_store *store, cvy_ancestry *self)
{
    self->forgotten.count = 0;
    for (size_t i = 0; i < self->followed.count && !self->is_void; i++) {
        self->is_void = !fit_rows(&store->context.allocator, self->followed.items[i]);
    }
    self->is_void = self->is_void || !forget_noted(store, self);
    size_t kept = 0;
    for (size_t i = 0; i < self->followed.count; i++) {
        cvy_ancestry_table *known = self->followed.items[i];
        known->is_followed = !self->is_void && known->table->count;
        self->followed.items[kept] = known;
        kept += known->is_followed;
    }
    self->followed.count = kept;
    self->forgotten.count = self->is_void ? 0 : self->forgotten.count;
    self->notes.count = 0;
    self->revision += self->is_void || self->forgotten.count;
}

static bool follow_table(const cvy_store *store, cvy_ancestry *self, const cvy_table *table)
{
    const cvy_allocator *allocator = &store->context.allocator;
    if (!CVY_EXTEND(allocator, &self->by_table, table->id + (size_t)1)) {
        return false;
    }
    if (!self->by_table.items[table->id]) {
        self->by_table.items[table->id] = CVY_NEW(allocator, cvy_ancestry_table);
    }
    cvy_ancestry_table *known = self->by_table.items[table->id];
    if (!known || !CVY_PUSH(allocator, &self->followed, known)) {
        return false;
    }
    known->table = table;
    known->is_followed = true;
    known->depths.count = 0;
    return fit_rows(allocator, known);
}

/* Learns every unknown row, and sets the budget from the number of rows. */
static bool learn_followed(const cvy_store *store, cvy_ancestry *self)
{
    const cvy_allocator *allocator = &store->context.allocator;
    if (!CVY_EXTEND(allocator, &self->parent_columns, store->tables.count) ||
        !CVY_EXTEND(allocator, &self->matched_chunks, store->tables.count) ||
        !CVY_RESERVE(allocator, &self->parent_tables, store->tables.count)) {
        return false;
    }
    follow_parent_columns(self);
    bool ok = true;
    for (size_t i = 0; i < self->forgotten.count && ok; i++) {
        const cvy_place place = self->forgotten.items[i];
        ok = learn_rows(store, self, self->by_table.items[place.table], place.row, place.row + (size_t)1);
    }
    size_t rows = 0;
    for (size_t i = 0; i < self->followed.count && ok; i++) {
        cvy_ancestry_table *known = self->followed.items[i];
        rows += known->depths.count;
        ok = known->first_new == known->depths.count ||
             learn_rows(store, self, known, known->first_new, known->depths.count);
        for (size_t row = 0; row < known->depths.count && ok; row += CVY_CHUNK_ROWS) {
            ok = known->chunks.items[row / CVY_CHUNK_ROWS].has_layers || make_layers(allocator, known, row);
        }
    }
    while (self->others.count) {
        cvy_map_remove(&self->other_depths, self->others.items[--self->others.count]);
    }
    self->budget = rows / 4 + LEAST_BUDGET;
    return ok && CVY_RESERVE(allocator, &self->notes, self->budget);
}

bool cvy_ancestry_refresh(const cvy_store *store, cvy_ancestry *self, const cvy_query_record *query)
{
    catch_up(store, self);
    bool ok = true;
    for (size_t i = 0; i < query->tables.count && ok; i++) {
        const cvy_table *table = query->tables.items[i];
        ok = !table->count || !(table->traits & CVY_TABLE_LINKS) || cvy_ancestry_of(self, table->id) ||
             follow_table(store, self, table);
    }
    self->is_void = !ok || !learn_followed(store, self);
    return !self->is_void;
}
