/* A callback's access to components: its own rows, other entities, parents and buffers. */
#include "schedule/access.h"

#include "change/journal.h"
#include "schedule/scope.h"
#include "types/values.h"

static const cvy_request reading = {CVY_ALLOWS(READ) | CVY_ALLOWS(WRITE), 0, "read", "CVY_READ"};
static const cvy_request writing = {CVY_ALLOWS(WRITE), CVY_ALLOWS(READ), "write", "CVY_WRITE"};
static const cvy_request looking_up = {CVY_ALLOWS(LOOKUP) | CVY_ALLOWS(LOOKUP_WRITE), 0, "look up",
                                       "CVY_LOOKUP"};
static const cvy_request writing_by_lookup = {CVY_ALLOWS(LOOKUP_WRITE), CVY_ALLOWS(LOOKUP), "write by lookup",
                                              "CVY_LOOKUP_WRITE"};
static const cvy_request reading_parent = {CVY_ALLOWS(PARENT), 0, "read its parent's", "CVY_PARENT"};
static const cvy_request growing = {CVY_ALLOWS(WRITE) | CVY_ALLOWS(LOOKUP_WRITE) | CVY_ALLOWS(WRITE_RESOURCE),
                                    CVY_ALLOWS(READ) | CVY_ALLOWS(LOOKUP) | CVY_ALLOWS(READ_RESOURCE),
                                    "write", "CVY_WRITE"};

CVY_INLINE const cvy_binding *find_binding(const cvy_call *call, uint64_t key)
{
    for (const cvy_binding *binding = call->bindings; binding != call->bindings_end; binding++) {
        if (binding->key == key) {
            return binding;
        }
    }
    return NULL;
}

/* The same by the terms, which also finds the column of a type that was replaced: see cvy_binding.key. */
static const cvy_binding *find_binding_by_term(const cvy_call *call, uint64_t key)
{
    for (const cvy_binding *binding = call->bindings; binding != call->bindings_end; binding++) {
        if (call->dispatch->query->terms.items[binding - call->bindings].component->type.key == key) {
            return binding;
        }
    }
    return NULL;
}

/* Returns the CVY_ALLOWS bits that the batch has for a type. If there are any, also finds the component. */
static uint32_t declared_access(const cvy_call *call, const cvy_type *type, const cvy_component **component)
{
    const cvy_binding *binding = find_binding_by_term(call, cvy_key_of(type));
    const cvy_grant *grant = cvy_system_grant(call->system, cvy_key_of(type));
    *component = binding ? call->dispatch->query->terms.items[binding - call->bindings].component
                 : grant ? grant->component
                         : NULL;
    return (binding ? 1U << binding->access : 0) | (grant ? grant->allows : 0);
}

/* Reports why a request is refused, and returns the error. */
static CVY_NOINLINE cvy_result refuse_request(cvy_batch *batch, const cvy_type *type,
                                              const cvy_request *request)
{
    if (!batch) {
        return cvy_report(NULL, CVY_ERROR_ARGUMENT, "asked to %s %.255s with a null batch", request->verb,
                          type && type->name ? type->name : "a type");
    }
    const cvy_call *call = cvy_call_of(batch);
    if (!type || !type->name) {
        return cvy_fail_type(call->context, NULL, type);
    }
    const cvy_component *component = NULL;
    uint32_t declared = declared_access(call, type, &component);
    if (cvy_type_is_outdated(&call->store->types, type)) {
        return cvy_fail_outdated(&call->store->types, type);
    }
    if (component && component->type.size != type->size) {
        return cvy_fail_type(call->context, component, type);
    }
    if (declared & request->read_only) {
        return cvy_fail(call->context, CVY_ERROR_ACCESS,
                        "system \"%s\" asked to %s %.255s, which it declared read-only",
                        call->system->item.name, request->verb, type->name);
    }
    return cvy_fail(call->context, CVY_ERROR_ACCESS,
                    "system \"%s\" asked to %s %.255s, which it did not declare with %s",
                    call->system->item.name, request->verb, type->name, request->term);
}

static bool fits_descriptor(const cvy_call *call, const cvy_component *component, const cvy_type *type)
{
    return component->type.size == type->size && !cvy_type_is_outdated(&call->store->types, type);
}

CVY_NOINLINE cvy_grant *cvy_access_examine(cvy_batch *batch, const cvy_type *type, const cvy_request *request,
                                           cvy_result *result)
{
    const cvy_call *call = cvy_call_of(batch);
    cvy_grant *grant = batch && type ? cvy_system_grant(call->system, cvy_key_of(type)) : NULL;
    if (grant && (grant->allows & request->allowed_by) && fits_descriptor(call, grant->component, type)) {
        return grant;
    }
    *result = refuse_request(batch, type, request);
    return NULL;
}

/* Stamps a chunk that other threads may be stamping too. The latest version wins, whoever writes last. */
static CVY_NOINLINE void raise_stamp(cvy_stamp *stamp, uint64_t version, uint64_t epoch)
{
    uint64_t seen = cvy_stamp_version(stamp);
    while (seen < version &&
           !atomic_compare_exchange_weak_explicit(&stamp->version, &seen, version, memory_order_relaxed,
                                                  memory_order_relaxed)) {
    }
    atomic_store_explicit(&stamp->epoch, epoch, memory_order_relaxed);
}

CVY_INLINE void stamp_written(const cvy_call *call, cvy_stamp *stamp)
{
    if (CVY_UNLIKELY(call->shares_stamps)) {
        raise_stamp(stamp, call->origin.version, call->epoch);
    } else {
        cvy_stamp_set(stamp, call->origin.version, call->epoch);
    }
}

static const cvy_component *component_of_binding(const cvy_call *call, const cvy_binding *binding)
{
    return call->dispatch->query->terms.items[binding - call->bindings].component;
}

/* The slow path of the next function: for a refusal, or a type that was replaced. */
static CVY_NOINLINE const cvy_binding *examine_column(cvy_batch *batch, const cvy_type *type, bool writes,
                                                      cvy_result *result)
{
    const cvy_call *call = cvy_call_of(batch);
    const cvy_binding *binding = batch && type ? find_binding_by_term(call, cvy_key_of(type)) : NULL;
    if (binding && (!writes || binding->access == CVY_ACCESS_WRITE) &&
        fits_descriptor(call, component_of_binding(call, binding), type)) {
        return binding;
    }
    *result = refuse_request(batch, type, writes ? &writing : &reading);
    return NULL;
}

/* Returns the batch's column of the type, or null after reporting why the request is refused. */
CVY_INLINE const cvy_binding *bound_column(cvy_batch *batch, const cvy_type *type, bool writes,
                                           cvy_result *result)
{
    const cvy_binding *binding = batch && type ? find_binding(cvy_call_of(batch), cvy_key_of(type)) : NULL;
    if (CVY_LIKELY(binding && binding->size == type->size &&
                   (!writes || binding->access == CVY_ACCESS_WRITE))) {
        return binding;
    }
    return examine_column(batch, type, writes, result);
}

/* Returns an entity's value of a sparse type, or null. */
static void *sparse_value_of(const cvy_call *call, const cvy_component *component, cvy_entity entity,
                             bool writes)
{
    const size_t place = cvy_sparse_place(component->set, entity);
    void *value = cvy_sparse_value(component->set, place);
    if (value && writes) {
        cvy_sparse_stamp(component->set, place, call->origin.version, call->epoch);
    }
    return value;
}

/* For a binding that has no column. If the batch has a sparse value, that is its only row: see scattered.c.
 */
static CVY_NOINLINE void *value_beside_table(const cvy_call *call, const cvy_binding *binding, bool writes)
{
    return sparse_value_of(call, component_of_binding(call, binding), call->batch.entities[0], writes);
}

/* The slow path of cvy_read and cvy_write: for a refusal, a descriptor with no key, or a shared stamp. */
static CVY_NOINLINE void *column_with_checks(cvy_batch *batch, const cvy_type *type, bool writes)
{
    const cvy_binding *binding = bound_column(batch, type, writes, &(cvy_result){CVY_OK});
    const cvy_call *call = cvy_call_of(batch);
    if (!binding || !binding->data) {
        return binding ? value_beside_table(call, binding, writes) : NULL;
    }
    if (writes) {
        stamp_written(call, binding->stamps + call->stamp_offset);
    }
    return binding->data + call->row * binding->size;
}

const void *cvy_read_type(cvy_batch *batch, const cvy_type *type)
{
    const cvy_call *call = cvy_call_of(batch);
    const cvy_binding *binding = batch && type ? find_binding(call, cvy_known_key_of(type)) : NULL;
    if (CVY_LIKELY(binding && binding->size == type->size)) {
        return binding->data ? binding->data + call->row * binding->size
                             : value_beside_table(call, binding, false);
    }
    return column_with_checks(batch, type, false);
}

void *cvy_write_type(cvy_batch *batch, const cvy_type *type)
{
    const cvy_call *call = cvy_call_of(batch);
    const cvy_binding *binding = batch && type ? find_binding(call, cvy_known_key_of(type)) : NULL;
    if (CVY_LIKELY(binding && binding->size == type->size && binding->stamps && !call->shares_stamps)) {
        char *values = binding->data + call->row * binding->size;
        cvy_stamp_set(binding->stamps + call->stamp_offset, call->origin.version, call->epoch);
        return values;
    }
    return column_with_checks(batch, type, true);
}

static cvy_result check_row(const cvy_call *call, size_t row)
{
    if (call->listed) {
        const size_t last = call->batch.rows[call->batch.count - 1];
        return row <= last && cvy_mask_has(call->listed, call->row % CVY_CHUNK_ROWS + row)
                   ? CVY_OK
                   : cvy_fail(call->context, CVY_ERROR_ARGUMENT,
                              "system \"%s\" asked for row %zu, which is not in its batch's list of rows",
                              call->system->item.name, row);
    }
    if (CVY_LIKELY(call->extent && row < call->batch.count)) {
        return CVY_OK;
    }
    cvy_fail(call->context, CVY_ERROR_ARGUMENT, "system \"%s\" asked for row %zu of a batch of %zu entities",
             call->system->item.name, row, call->extent ? call->batch.count : 0);
    return CVY_ERROR_ARGUMENT;
}

static cvy_result flip_switch(const cvy_call *call, const cvy_type *type, cvy_cell cell, bool on)
{
    cvy_change_kind kind = on ? CVY_CHANGE_ENABLE : CVY_CHANGE_DISABLE;
    if (!(type->kind & CVY_ENABLEABLE)) {
        return cvy_fail(call->context, CVY_ERROR_TYPE, "cannot %s %s, which %s", cvy_change_verb(kind),
                        type->name, cvy_change_fault(kind, type));
    }
    if (cell.column) {
        *(char *)cvy_cell_value(cell) = (char)!on;
        stamp_written(call, cvy_table_stamp(cell.table, cell.column, cell.row));
    }
    return CVY_OK;
}

static cvy_cell cell_of_row(const cvy_call *call, size_t row, uint64_t key)
{
    return (cvy_cell){call->extent->table, cvy_table_column(call->extent->table, key),
                      (uint32_t)(call->row + row)};
}

cvy_result cvy_row_enable_type(cvy_batch *batch, size_t row, const cvy_type *type, bool on)
{
    cvy_result result = CVY_OK;
    const cvy_binding *binding = bound_column(batch, type, true, &result);
    if (!binding) {
        return result;
    }
    const cvy_call *call = cvy_call_of(batch);
    result = check_row(call, row);
    return result ? result
                  : flip_switch(call, type, cell_of_row(call, row, cvy_switch_key(cvy_key_of(type))), on);
}

bool cvy_row_enabled_type(cvy_batch *batch, size_t row, const cvy_type *type)
{
    const cvy_binding *binding = bound_column(batch, type, false, &(cvy_result){CVY_OK});
    const cvy_call *call = cvy_call_of(batch);
    return binding && !check_row(call, row) &&
           (cvy_cell_is_on(cell_of_row(call, row, cvy_key_of(type))) ||
            cvy_sparse_place(component_of_binding(call, binding)->set, batch->entities[row]) != CVY_NO_PLACE);
}

CVY_INLINE void *value_if_any(cvy_cell cell)
{
    return cell.column && cell.column->size ? cvy_cell_value(cell) : NULL;
}

/* `key` is the grant's, or that of its switches. */
CVY_INLINE cvy_cell look_up_cell(cvy_batch *batch, const cvy_grant *grant, cvy_entity entity, uint64_t key)
{
    const cvy_call *call = cvy_call_of(batch);
    return cvy_cell_find(call->store, cvy_scoped(call->system, grant, entity), key);
}

const void *cvy_lookup_type(cvy_batch *batch, cvy_entity entity, const cvy_type *type)
{
    const cvy_grant *grant = cvy_access_grant(batch, type, &looking_up, &(cvy_result){CVY_OK});
    const cvy_call *call = cvy_call_of(batch);
    return grant ? cvy_held_find(call->store, cvy_scoped(call->system, grant, entity), grant->component).value
                 : NULL;
}

cvy_result cvy_lookup_many_type(cvy_batch *batch, const cvy_entity *entities, size_t count,
                                const cvy_type *type, const void **values)
{
    cvy_result result = CVY_OK;
    const cvy_grant *grant = cvy_access_grant(batch, type, &looking_up, &result);
    if (!grant) {
        return result;
    }
    const cvy_call *call = cvy_call_of(batch);
    result = cvy_values_find(call->store, grant->component, entities, count, values);
    for (size_t i = 0; !result && grant->scope && i < count; i++) {
        values[i] = values[i] && cvy_scope_has(call->system, grant, entities[i]) ? values[i] : NULL;
    }
    return result;
}

void *cvy_lookup_write_type(cvy_batch *batch, cvy_entity entity, const cvy_type *type)
{
    const cvy_grant *grant = cvy_access_grant(batch, type, &writing_by_lookup, &(cvy_result){CVY_OK});
    if (!grant) {
        return NULL;
    }
    const cvy_call *call = cvy_call_of(batch);
    /* An index may have been refreshed since an exclusive system took its version. */
    if (CVY_UNLIKELY(call->system->is_direct) && cvy_table_of_entity(call->store, entity)) {
        cvy_journal_tell(grant->component, CVY_NEWS_WRITTEN, entity, cvy_table_of_entity(call->store, entity),
                         NULL);
    }
    if (cvy_type_is_sparse(&grant->component->type)) {
        return sparse_value_of(call, grant->component, cvy_scoped(call->system, grant, entity), true);
    }
    cvy_cell cell = look_up_cell(batch, grant, entity, grant->key);
    void *value = value_if_any(cell);
    if (value) {
        cvy_rows_stamp_at(call->store, cell.table, cell.column, cell.row, 1, call->origin.version);
    }
    return value;
}

cvy_result cvy_lookup_enable_type(cvy_batch *batch, cvy_entity entity, const cvy_type *type, bool on)
{
    cvy_result result = CVY_OK;
    const cvy_grant *grant = cvy_access_grant(batch, type, &writing_by_lookup, &result);
    const cvy_call *call = cvy_call_of(batch);
    return grant ? flip_switch(call, type, look_up_cell(batch, grant, entity, cvy_switch_key(grant->key)), on)
                 : result;
}

bool cvy_lookup_enabled_type(cvy_batch *batch, cvy_entity entity, const cvy_type *type)
{
    const cvy_grant *grant = cvy_access_grant(batch, type, &looking_up, &(cvy_result){CVY_OK});
    return grant && (cvy_cell_is_on(look_up_cell(batch, grant, entity, grant->key)) ||
                     cvy_sparse_place(grant->component->set,
                                      cvy_scoped(cvy_call_of(batch)->system, grant, entity)) != CVY_NO_PLACE);
}

const void *cvy_read_parent_type(cvy_batch *batch, size_t row, const cvy_type *type)
{
    const cvy_grant *grant = cvy_access_grant(batch, type, &reading_parent, &(cvy_result){CVY_OK});
    const cvy_call *call = cvy_call_of(batch);
    if (!grant || check_row(call, row)) {
        return NULL;
    }
    const cvy_ancestry_table *known = cvy_ancestry_of(call->system->ancestry, call->extent->table->id);
    return known ? cvy_parent_value(grant->column_list, known->parents.items[call->row + row]) : NULL;
}

/* Returns the world's own descriptor of a buffer that the callback may grow, or null after reporting. */
static const cvy_type *growable(cvy_batch *batch, const cvy_type *type, const void *buffer,
                                cvy_result *result)
{
    const cvy_component *component = NULL;
    uint32_t declared = batch && type ? declared_access(cvy_call_of(batch), type, &component) : 0;
    if (!component || !(declared & growing.allowed_by) ||
        !fits_descriptor(cvy_call_of(batch), component, type)) {
        *result = refuse_request(batch, type, &growing);
        return NULL;
    }
    if (!buffer || !component->type.item_size) {
        *result = cvy_fail(cvy_call_of(batch)->context, buffer ? CVY_ERROR_TYPE : CVY_ERROR_ARGUMENT,
                           "cannot grow %s, which is %s", type->name, buffer ? "not a buffer" : "null");
        return NULL;
    }
    return &component->type;
}

cvy_result cvy_buffer_append_type(cvy_batch *batch, const cvy_type *type, void *buffer, const void *items,
                                  size_t count)
{
    cvy_result result = CVY_OK;
    type = growable(batch, type, buffer, &result);
    if (type && count && !items) {
        return cvy_fail(cvy_call_of(batch)->context, CVY_ERROR_ARGUMENT, "the items to append to %s are null",
                        type->name);
    }
    return type ? cvy_buffer_extend(cvy_call_of(batch)->context, type, buffer, items, count) : result;
}

cvy_result cvy_buffer_resize_type(cvy_batch *batch, const cvy_type *type, void *buffer, size_t count)
{
    cvy_result result = CVY_OK;
    cvy_buffer *header = buffer;
    type = growable(batch, type, buffer, &result);
    if (type && count > header->count) {
        return cvy_buffer_extend(cvy_call_of(batch)->context, type, buffer, NULL, count - header->count);
    }
    if (type) {
        header->count = (uint32_t)count;
    }
    return result;
}
