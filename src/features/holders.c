/* Keeps the lists of a holder table. */
#include "features/holders.h"

#define REMOVAL_BIT (UINT64_C(1) << 63)

/* A stable radix sort, a byte of the id at a time. `spare` is as long as `entities`. */
static void sort_by_id(cvy_entity *entities, cvy_entity *spare, size_t count)
{
    uint32_t id_bits = 0;
    for (size_t i = 0; i < count; i++) {
        id_bits |= (uint32_t)entities[i];
    }
    for (unsigned shift = 0; shift < 32 && id_bits >> shift; shift += 8) {
        size_t next[257] = {0};
        for (size_t i = 0; i < count; i++) {
            next[(entities[i] >> shift & 255) + 1]++;
        }
        for (size_t digit = 0; digit < 255; digit++) {
            next[digit + 1] += next[digit];
        }
        for (size_t i = 0; i < count; i++) {
            spare[next[entities[i] >> shift & 255]++] = entities[i];
        }
        memcpy(entities, spare, count * sizeof *entities);
    }
}

/* Inserts an entity behind those of its id among the first `count`, which are in order. */
static void insert_by_id(cvy_entity *entities, size_t count, cvy_entity entity)
{
    for (; count && (uint32_t)entities[count - 1] > (uint32_t)entity; count--) {
        entities[count] = entities[count - 1];
    }
    entities[count] = entity;
}

size_t cvy_entities_sort_unique(const cvy_allocator *allocator, cvy_entity *entities, size_t count,
                                cvy_entity_list *spare)
{
    if (count > CVY_LONGEST_SHORT_LIST) {
        if (!CVY_RESERVE(allocator, spare, count)) {
            return SIZE_MAX;
        }
        sort_by_id(entities, spare->items, count);
    }
    for (size_t i = 1; count <= CVY_LONGEST_SHORT_LIST && i < count; i++) {
        insert_by_id(entities, i, entities[i]);
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        entities[kept] = entities[i];
        kept += i + 1 == count || (uint32_t)entities[i + 1] != (uint32_t)entities[i];
    }
    return kept;
}

/* The last note on an id says whether it is a holder now. The notes are merged in from the back, so the part
 * of the list below the lowest of them is not touched. */
void cvy_holder_sort(const cvy_allocator *allocator, cvy_holder_table *table, cvy_holder_list *list)
{
    if (list->sorted == list->count) {
        return;
    }
    cvy_entity *entries = cvy_holder_entries(list);
    size_t old = list->sorted;
    size_t notes = cvy_entities_sort_unique(allocator, entries + old, list->count - old, &table->spare);
    CVY_ASSERT(notes <= table->spare.capacity);
    const cvy_entity *note = memcpy(table->spare.items, entries + old, notes * sizeof *entries);
    const size_t end = old + notes;
    size_t at = end;
    while (notes--) {
        while (old && (uint32_t)entries[old - 1] > (uint32_t)note[notes]) {
            entries[--at] = entries[--old];
        }
        old -= old && (uint32_t)entries[old - 1] == (uint32_t)note[notes];
        if (!(note[notes] & REMOVAL_BIT)) {
            entries[--at] = note[notes];
        }
    }
    memmove(entries + old, entries + at, (end - at) * sizeof *entries);
    list->sorted = list->count = (uint32_t)(old + end - at);
    CVY_ASSERT(list->count == list->holders);
}

void cvy_holder_sort_all(const cvy_allocator *allocator, cvy_holder_table *table)
{
    for (; table->unsorted.count; table->unsorted.count--) {
        cvy_holder_list *list = cvy_holder_find(table, table->unsorted.items[table->unsorted.count - 1]);
        if (list) {
            cvy_holder_sort(allocator, table, list);
        }
    }
}

static void free_holder_entries(const cvy_allocator *allocator, const cvy_holder_list *list)
{
    if (list->capacity > 1) {
        cvy_release(allocator, list->many, list->capacity * sizeof(cvy_entity), sizeof(cvy_entity));
    }
}

static bool grow_holder_list(const cvy_allocator *allocator, cvy_holder_list *list)
{
    const size_t capacity = list->capacity == 1 ? 4 : 2 * (size_t)list->capacity;
    cvy_entity *many =
        capacity <= UINT32_MAX ? cvy_allocate(allocator, capacity * sizeof *many, sizeof *many) : NULL;
    if (many) {
        memcpy(many, cvy_holder_entries(list), list->count * sizeof *many);
        free_holder_entries(allocator, list);
        list->many = many;
        list->capacity = (uint32_t)capacity;
    }
    return many != NULL;
}

static bool grow_holder_table(const cvy_allocator *allocator, cvy_holder_table *table)
{
    cvy_holder_table grown = *table;
    grown.capacity = CVY_MAX(2 * table->capacity, 16);
    grown.lists = cvy_allocate_zeroed(allocator, grown.capacity * sizeof *grown.lists, CVY_CACHE_LINE);
    if (!grown.lists) {
        return false;
    }
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->lists[i].holders) {
            *cvy_holder_probe(&grown, table->lists[i].value) = table->lists[i];
        }
    }
    cvy_release(allocator, table->lists, table->capacity * sizeof *table->lists, CVY_CACHE_LINE);
    *table = grown;
    return true;
}

/* Leaves in `unsorted` only the values whose lists have notes, each once. */
static void prune_unsorted(cvy_holder_table *table)
{
    table->unsorted.count = 0;
    for (const cvy_holder_list *list = table->lists; list < table->lists + table->capacity; list++) {
        if (list->sorted != list->count) {
            table->unsorted.items[table->unsorted.count++] = list->value;
        }
    }
}

/* Notes a change, which `holders` already counts, behind a long list. */
static bool note_holder_change(const cvy_allocator *allocator, cvy_holder_table *table, cvy_holder_list *list,
                               cvy_entity note)
{
    const bool is_first = list->sorted == list->count;
    const size_t count = (size_t)list->count + 1 + is_first;
    if ((count > list->capacity && !grow_holder_list(allocator, list)) ||
        !CVY_RESERVE(allocator, &table->spare, count - list->sorted) ||
        (is_first && !CVY_PUSH(allocator, &table->unsorted, list->value))) {
        return false;
    }
    if (is_first || (uint32_t)note < (uint32_t)list->many[list->sorted]) {
        list->many[list->sorted] = note;
    }
    list->many[count - 1] = note;
    list->count = (uint32_t)count;
    if (table->unsorted.count > table->capacity) {
        prune_unsorted(table);
    }
    if (list->count / 2 >= list->holders + CVY_LONGEST_SHORT_LIST) {
        cvy_holder_sort(allocator, table, list);
    }
    return true;
}

bool cvy_holder_add(const cvy_allocator *allocator, cvy_holder_table *table, uint64_t value,
                    cvy_entity entity)
{
    if (2 * table->count >= table->capacity && !grow_holder_table(allocator, table)) {
        return false;
    }
    cvy_holder_list *list = cvy_holder_probe(table, value);
    if (!list->holders) {
        *list = (cvy_holder_list){value, 1, 1, 1, 1, .only = entity};
        table->count++;
        return true;
    }
    if (list->count == list->capacity && !grow_holder_list(allocator, list)) {
        return false;
    }
    list->holders++;
    if (list->sorted != list->count ||
        (list->count >= CVY_LONGEST_SHORT_LIST && (uint32_t)list->many[list->count - 1] > (uint32_t)entity)) {
        return note_holder_change(allocator, table, list, entity);
    }
    insert_by_id(list->many, list->count, entity);
    list->sorted = ++list->count;
    return true;
}

/* Moves later lists back over the gap, where their probes allow. */
static void delete_holder_list(const cvy_allocator *allocator, cvy_holder_table *table, cvy_holder_list *list)
{
    const size_t mask = table->capacity - 1;
    size_t gap = (size_t)(list - table->lists);
    free_holder_entries(allocator, list);
    for (size_t at = (gap + 1) & mask; table->lists[at].holders; at = (at + 1) & mask) {
        if (((at - cvy_holder_home(table, table->lists[at].value)) & mask) >= ((at - gap) & mask)) {
            table->lists[gap] = table->lists[at];
            gap = at;
        }
    }
    table->lists[gap] = (cvy_holder_list){0};
    table->count--;
}

bool cvy_holder_remove(const cvy_allocator *allocator, cvy_holder_table *table, uint64_t value,
                       cvy_entity entity)
{
    cvy_holder_list *list = cvy_holder_find(table, value);
    CVY_ASSUME(list);
    if (list->holders == 1) {
        delete_holder_list(allocator, table, list);
        return true;
    }
    list->holders--;
    if (list->sorted != list->count || list->count > CVY_LONGEST_SHORT_LIST) {
        return note_holder_change(allocator, table, list, entity | REMOVAL_BIT);
    }
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        const cvy_entity holder = list->many[kept] = list->many[i];
        kept += holder != entity;
    }
    list->sorted = list->count = (uint32_t)kept;
    return true;
}

void cvy_holder_release(const cvy_allocator *allocator, cvy_holder_table *table)
{
    for (size_t i = 0; i < table->capacity; i++) {
        free_holder_entries(allocator, &table->lists[i]);
    }
    cvy_release(allocator, table->lists, table->capacity * sizeof *table->lists, CVY_CACHE_LINE);
    CVY_FREE(allocator, &table->unsorted);
    CVY_FREE(allocator, &table->spare);
    *table = (cvy_holder_table){0};
}
