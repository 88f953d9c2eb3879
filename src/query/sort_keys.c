/* Checks what a sort goes by, and computes keys. */
#include "query/sort_keys.h"

#include "change/links.h"

#include <covey/shared.h>

#include <stdio.h>

enum {
    KEYS_PER_PART = 8192
};

static const char *sort_key_fault(const cvy_sort_desc *desc, const cvy_field *field)
{
    if (!desc->type->size || cvy_type_is_sparse(desc->type)) {
        return "is a tag, or sparse or local, and so has no column";
    }
    if (desc->field && !field) {
        return "is not among the type's declared `fields`";
    }
    return field && (desc->type->item_size || field->count != 1 || cvy_field_base(field) == CVY_CHAR ||
                     cvy_field_case(field))
               ? "is an array or text, or lies in a buffer or a union: give a `key` function instead"
               : NULL;
}

cvy_result cvy_sort_request_make(const cvy_sort_desc *desc, cvy_sort_request *request,
                                 char fault[CVY_SORT_FAULT_ROOM])
{
    if ((desc->field != NULL) + (desc->key != NULL) + desc->by_depth != 1 || !desc->type != desc->by_depth) {
        (void)snprintf(fault, CVY_SORT_FAULT_ROOM,
                       "a sort needs .type with one of .field and .key, or else .by_depth alone");
        return CVY_ERROR_ARGUMENT;
    }
    const cvy_field *field = desc->field ? cvy_field_named(desc->type, desc->field) : NULL;
    const char *why = desc->type ? sort_key_fault(desc, field) : NULL;
    if (why) {
        (void)snprintf(fault, CVY_SORT_FAULT_ROOM, "cannot sort by %s%s%.255s, which %s", desc->type->name,
                       desc->field ? "." : "", desc->field ? desc->field : "", why);
        return CVY_ERROR_TYPE;
    }
    *request = (cvy_sort_request){desc->query, desc->type, field ? *field : (cvy_field){0}, desc->key,
                                  desc->context};
    return CVY_OK;
}

typedef struct key_filler {
    const cvy_sort_request *request;
    const cvy_column *column;
    uint64_t *keys;
    size_t count, parts;
} key_filler;

/* `kind` is the field's, or zero for any integer. */
CVY_INLINE uint64_t key_of_field(const cvy_field *field, const char *value, uint32_t kind)
{
    union {
        float f32;
        double f64;
        int32_t i32;
        uint32_t u32;
        uint64_t u64;
    } read = {0};
    memcpy(&read, value + field->offset, kind & 0xffU);
    switch (kind) {
    case CVY_F32:
        return cvy_float_key((double)read.f32);
    case CVY_F64:
        return cvy_float_key(read.f64);
    case CVY_I32:
        return (uint32_t)read.i32 ^ UINT32_C(1) << 31;
    case CVY_U32:
        return read.u32;
    case CVY_U64:
        return read.u64;
    default:
        return cvy_field_read(field, value, 0) ^ (cvy_field_is_signed(field) ? UINT64_C(1) << 63 : 0);
    }
}

CVY_INLINE void fill_keys_of_field(const key_filler *self, size_t begin, size_t end, uint32_t kind)
{
    const cvy_field field = self->request->field;
    const cvy_column column = *self->column;
    uint64_t *keys = self->keys;
    for (size_t row = begin; row < end; row++) {
        keys[row] = key_of_field(&field, cvy_column_at(&column, row), kind);
    }
}

static void fill_part_of_keys(void *context, size_t part)
{
    const key_filler *self = context;
    const size_t begin = cvy_part_begin(self->count, self->parts, part);
    const size_t end = cvy_part_begin(self->count, self->parts, part + 1);
    if (self->request->key) {
        for (size_t row = begin; row < end; row++) {
            self->keys[row] = self->request->key(cvy_column_at(self->column, row), self->request->context);
        }
        return;
    }
    const uint32_t kind = self->request->field.kind;
    kind == CVY_F32   ? fill_keys_of_field(self, begin, end, CVY_F32)
    : kind == CVY_F64 ? fill_keys_of_field(self, begin, end, CVY_F64)
    : kind == CVY_I32 ? fill_keys_of_field(self, begin, end, CVY_I32)
    : kind == CVY_U32 ? fill_keys_of_field(self, begin, end, CVY_U32)
    : kind == CVY_U64 ? fill_keys_of_field(self, begin, end, CVY_U64)
                      : fill_keys_of_field(self, begin, end, 0);
}

/* Marks the entity, and each ancestor that has no mark yet, with its depth counted from one. */
static bool mark_depths(cvy_store *store, cvy_entity entity)
{
    cvy_entity_list *marked = &store->workspace.entities;
    const size_t first = marked->count;
    while (entity && !cvy_mark_get(store, entity)) {
        if (!CVY_PUSH(&store->context.allocator, marked, entity)) {
            return false;
        }
        const cvy_links *links = cvy_links_find(store, entity);
        entity = links ? links->parent : 0;
    }
    uint32_t depth = entity ? cvy_mark_get(store, entity) : 0;
    for (size_t i = marked->count; i-- > first;) {
        cvy_mark_set(store, marked->items[i], ++depth);
    }
    return true;
}

bool cvy_sort_keys_fill(cvy_store *store, const cvy_sort_request *request, const cvy_table *table,
                        uint64_t *keys)
{
    if (request->type) {
        cvy_executor *executor = &store->context.executor;
        key_filler self = {request, cvy_table_column(table, cvy_key_of(request->type)), keys, table->count,
                           cvy_count_parts(executor, table->count, KEYS_PER_PART)};
        const unsigned gate = cvy_gate_shut_for_hooks(&store->context);
        cvy_spread(executor, NULL, self.parts, fill_part_of_keys, &self);
        cvy_gate_swap(&store->context, gate);
        return true;
    }
    bool ok = cvy_store_reserve_marks(store);
    for (size_t row = 0; ok && row < table->count; row++) {
        ok = mark_depths(store, cvy_table_entities(table)[row]);
        keys[row] = cvy_mark_get(store, cvy_table_entities(table)[row]);
    }
    return ok;
}
