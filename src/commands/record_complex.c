/* Records complex commands. Each holds a copy of all that the direct call would need. */
#include "commands/record.h"

#include "change/spawn.h"
#include "features/push.h"
#include "query/filter.h"
#include "types/values.h"

#include <string.h>

typedef struct complex_request {
    cvy_command_kind kind;
    cvy_change_kind change;
    cvy_entity target;
    const cvy_entity *entities; /* to be copied; if null, the command only gets room for them */
    size_t entity_count;
    size_t item_count;
    size_t part_count;        /* the command gets room for so many entities more */
    const cvy_entity *parent; /* null unless the command spawns a child */
    const cvy_value *values;
    size_t value_count;
} complex_request;

enum {
    SOUND_TYPE_BITS = 7,
    SOUND_TYPE_PROBES = 8
};

/* A hash set of the addresses of descriptors that were checked since the last sync point. */
typedef struct cvy_sound_types {
    const cvy_type *items[(1 << SOUND_TYPE_BITS) + SOUND_TYPE_PROBES];
} cvy_sound_types;

/* Returns the entry that holds the descriptor, or else the one that should. */
CVY_INLINE const cvy_type **sound_type_entry(cvy_sound_types *set, const cvy_type *type)
{
    const cvy_type **entry =
        set->items + ((uintptr_t)type * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SOUND_TYPE_BITS));
    for (int probes = 0; CVY_UNLIKELY(*entry != type) && *entry && probes < SOUND_TYPE_PROBES; probes++) {
        entry++;
    }
    return entry;
}

/* The world's types stand still for a system, and for nobody else that records: starting one entity job may
 * register a type while another job runs. */
static bool world_recognises(const cvy_commands *commands, const cvy_type *type)
{
    const bool is_system = commands->origin && commands->origin->permit && !commands->origin->permit->is_job;
    const cvy_component *component =
        is_system ? cvy_component_find(&commands->queue->store->types, cvy_known_key_of(type)) : NULL;
    return component && cvy_component_recognises(component, type);
}

/* Checks the descriptor, and remembers a sound one as far as memory allows. */
static CVY_NOINLINE cvy_result check_descriptor(cvy_commands *commands, const cvy_type *type)
{
    cvy_result code = CVY_OK;
    const char *fault = world_recognises(commands, type) ? NULL : cvy_type_fault(type, &code);
    if (fault) {
        return cvy_commands_fail(commands, code, "type %.255s %s", type->name ? type->name : "(null)", fault);
    }
    cvy_arena *arena = commands->arena;
    if (!cvy_known_key_of(type) || commands->suspended) {
        return CVY_OK;
    }
    if (!arena->sound_types) {
        cvy_commands_touch(commands);
        cvy_slab *slab = cvy_arena_take(arena, &commands->queue->slabs, sizeof(cvy_sound_types));
        if (!slab) {
            return CVY_OK;
        }
        arena->sound_types = memset(slab->cursor, 0, sizeof(cvy_sound_types));
        slab->cursor += cvy_round_up(sizeof(cvy_sound_types), 8);
        cvy_arena_put_back(arena, slab);
    }
    *sound_type_entry(arena->sound_types, type) = type;
    return CVY_OK;
}

/* How many values, or for an append items, the data holds, and the size of each. */
typedef struct payload {
    size_t count, size;
} payload;

CVY_INLINE payload payload_of(const complex_request *request, const cvy_value *value)
{
    if (!value->data || request->kind == CVY_COMMAND_BIND_RESOURCE) {
        return (payload){0};
    }
    if (request->change == CVY_CHANGE_APPEND) {
        return (payload){request->item_count, value->type->item_size};
    }
    return (payload){value->is_array ? request->entity_count : 1, value->type->size};
}

CVY_INLINE bool holds_buffers(const complex_request *request, const cvy_value *value)
{
    return value->type->item_size && request->change != CVY_CHANGE_APPEND;
}

CVY_INLINE cvy_result check_recorded_type(cvy_commands *commands, const complex_request *request,
                                          const cvy_value *value)
{
    const cvy_type *type = value->type;
    if (!type) {
        return cvy_commands_fail(commands, CVY_ERROR_ARGUMENT, "a command's type is null");
    }
    cvy_sound_types *sound = commands->suspended ? NULL : commands->arena->sound_types;
    cvy_result result =
        sound && *sound_type_entry(sound, type) == type ? CVY_OK : check_descriptor(commands, type);
    if (result) {
        return result;
    }
    if (cvy_value_has_unknown_bits(value) && !cvy_value_is_default(value)) {
        return cvy_commands_fail(commands, CVY_ERROR_ARGUMENT, CVY_UNKNOWN_VALUE_FORMAT, type->name);
    }
    const char *fault = cvy_change_fault(request->change, type);
    if (fault) {
        return cvy_commands_fail(commands, CVY_ERROR_TYPE, "cannot %s %s, which %s",
                                 cvy_change_verb(request->change), type->name, fault);
    }
    if (request->kind == CVY_COMMAND_SPAWN && cvy_type_is_local(type) &&
        !(commands->origin && commands->origin->permit && commands->origin->permit->is_local)) {
        return cvy_commands_fail(
            commands, CVY_ERROR_ACCESS,
            "a deferred spawn cannot have %s, which is local: set it with a command of its own", type->name);
    }
    for (const cvy_value *earlier = request->values; earlier < value; earlier++) {
        if (cvy_key_of(earlier->type) == cvy_key_of(type)) {
            return cvy_commands_fail(commands, CVY_ERROR_ARGUMENT, "a spawn has %s twice", type->name);
        }
    }
    if (request->item_count && (!value->data || request->item_count > CVY_MAX_BUFFER_ITEMS)) {
        return cvy_commands_fail(commands, value->data ? CVY_ERROR_LIMIT : CVY_ERROR_ARGUMENT,
                                 "the items to append to %s are null, or more than CVY_MAX_BUFFER_ITEMS",
                                 type->name);
    }
    return CVY_OK;
}

/* Adds the room that a value needs, at worst, to `size`. */
CVY_INLINE cvy_result measure_value(cvy_commands *commands, const complex_request *request,
                                    const cvy_value *value, size_t *size)
{
    cvy_result result = check_recorded_type(commands, request, value);
    if (result) {
        return result;
    }
    const cvy_type *type = value->type;
    payload data = payload_of(request, value);
    *size = cvy_block_bytes(*size + sizeof *value + type->alignment, data.count, data.size);
    for (size_t i = 0; value->data && holds_buffers(request, value) && i < data.count && *size < SIZE_MAX / 4;
         i++) {
        const cvy_buffer *buffer =
            (const cvy_buffer *)(const void *)((const char *)value->data + i * data.size);
        const char *fault = cvy_buffer_fault(type, buffer);
        if (fault) {
            return cvy_commands_fail(
                commands, buffer->count > CVY_MAX_BUFFER_ITEMS ? CVY_ERROR_LIMIT : CVY_ERROR_ARGUMENT,
                "buffer %s %s", type->name, fault);
        }
        *size = buffer->spilled ? cvy_block_bytes(*size + type->alignment, buffer->count, type->item_size)
                                : *size;
    }
    *size = CVY_MIN(*size, SIZE_MAX / 4);
    return CVY_OK;
}

CVY_INLINE char *stow(char **cursor, const void *bytes, size_t size, size_t alignment)
{
    char *at = *cursor + (cvy_round_up((uintptr_t)*cursor, alignment) - (uintptr_t)*cursor);
    *cursor = at + size;
    cvy_bytes_move(at, bytes, size);
    return at;
}

/* A spilled buffer's items go into the command too, so that it owns no memory. */
CVY_INLINE cvy_value stow_value(char **cursor, const complex_request *request, const cvy_value *value)
{
    const cvy_type *type = value->type;
    payload data = payload_of(request, value);
    if (!data.size) {
        return (cvy_value){.type = type,
                           .data = request->kind == CVY_COMMAND_BIND_RESOURCE ? value->data : NULL,
                           .reserved = value->reserved};
    }
    char *copy = stow(cursor, value->data, data.count * data.size,
                      request->change == CVY_CHANGE_APPEND ? 1 : type->alignment);
    for (size_t i = 0; holds_buffers(request, value) && i < data.count; i++) {
        cvy_buffer *buffer = (cvy_buffer *)(void *)(copy + i * data.size);
        if (buffer->spilled) {
            size_t size = (size_t)buffer->count * type->item_size;
            cvy_buffer_point(
                type, buffer,
                stow(cursor, size ? cvy_buffer_items(type, buffer) : copy, size, type->alignment), 1);
        }
    }
    return (cvy_value){.type = type, .data = copy, .is_array = value->is_array};
}

static cvy_result refuse_null_commands(void)
{
    return cvy_commands_fail(NULL, CVY_ERROR_ARGUMENT, "the commands to record into are null");
}

/* `type` is the one that the command changes, or null. */
CVY_INLINE cvy_result reserve_command(cvy_commands *commands, size_t size, const cvy_type *type)
{
    return CVY_LIKELY(cvy_writer_has_room(&commands->writer, size) && !(type && cvy_type_is_local(type)))
               ? CVY_OK
               : cvy_commands_make_room(commands, size, type);
}

/* Writes the header of the command that lies between the writer's cursor and `end`, and counts the command.
 */
CVY_INLINE void finish_command(cvy_commands *commands, const complex_request *request, const char *end)
{
    const size_t size = cvy_round_up((size_t)(end - commands->writer.cursor), 8);
    *(cvy_command *)(void *)commands->writer.cursor = (cvy_command){.kind = (uint8_t)request->kind,
                                                                    .change = (uint8_t)request->change,
                                                                    .is_complex = true,
                                                                    .size = (uint32_t)(size / 8),
                                                                    .target = request->target};
    cvy_commands_advance(commands, size);
    commands->writer.recording->has_complex = true;
    if (CVY_UNLIKELY(commands->writer.recording->comes_last)) {
        cvy_writer_close(&commands->writer, commands->arena);
    }
}

CVY_INLINE cvy_result record_on_entity(cvy_commands *commands, cvy_change_kind change, cvy_entity entity,
                                       const cvy_value *value, size_t item_count)
{
    if (!commands) {
        return refuse_null_commands();
    }
    const complex_request request = {.kind = CVY_COMMAND_CHANGE,
                                     .change = change,
                                     .target = entity,
                                     .item_count = item_count,
                                     .values = value};
    size_t size = sizeof(cvy_command) + sizeof(cvy_packed);
    cvy_result result = measure_value(commands, &request, value, &size);
    result = result ? result : reserve_command(commands, size, value->type);
    if (result) {
        return result;
    }
    cvy_packed *packed = cvy_command_packed((cvy_command *)(void *)commands->writer.cursor);
    char *cursor = packed->data;
    packed->type = value->type;
    if (change == CVY_CHANGE_APPEND) {
        memcpy(cursor, &(uint32_t){(uint32_t)item_count}, sizeof(uint32_t));
        cursor += sizeof(uint32_t);
    }
    stow_value(&cursor, &request, value);
    finish_command(commands, &request, cursor);
    return CVY_OK;
}

cvy_result cvy_record_complex_change(cvy_commands *commands, cvy_change_kind change, cvy_entity entity,
                                     const cvy_type *type, const void *data)
{
    CVY_ASSUME(change != CVY_CHANGE_APPEND);
    return record_on_entity(commands, change, entity, &(cvy_value){.type = type, .data = data}, 0);
}

cvy_result cvy_defer_append_type(cvy_commands *commands, cvy_entity entity, const cvy_type *type,
                                 const void *items, size_t count)
{
    return record_on_entity(commands, CVY_CHANGE_APPEND, entity, &(cvy_value){.type = type, .data = items},
                            count);
}

cvy_result cvy_defer_set_parent(cvy_commands *commands, cvy_entity child, cvy_entity parent)
{
    cvy_result result = commands ? reserve_command(commands, sizeof(cvy_command) + sizeof parent, NULL)
                                 : refuse_null_commands();
    if (result || !commands) {
        return result;
    }
    char *cursor = commands->writer.cursor + sizeof(cvy_command);
    if (parent) {
        memcpy(cursor, &parent, sizeof parent);
        cursor += sizeof parent;
    }
    finish_command(commands, &(complex_request){.kind = CVY_COMMAND_SET_PARENT, .target = child}, cursor);
    return CVY_OK;
}

cvy_result cvy_record_check_type(cvy_commands *commands, const cvy_type *type)
{
    const cvy_value value = {.type = type};
    const complex_request request = {.change = CVY_CHANGE_SET, .values = &value};
    return commands ? check_recorded_type(commands, &request, &value) : refuse_null_commands();
}

void *cvy_record_complex(cvy_commands *commands, cvy_command_kind kind, cvy_entity target,
                         const cvy_type *type, size_t size, cvy_result *result)
{
    const size_t room = sizeof(cvy_command) + cvy_round_up(size, 8);
    *result = !commands                           ? refuse_null_commands()
              : kind != CVY_COMMAND_ENABLE_SYSTEM ? reserve_command(commands, room, type)
                                                  : cvy_commands_open(commands, room, true);
    if (*result || !commands) {
        return NULL;
    }
    char *bytes = commands->writer.cursor + sizeof(cvy_command);
    finish_command(commands, &(complex_request){.kind = kind, .target = target}, bytes + size);
    return bytes;
}

static cvy_result measure_request(cvy_commands *commands, const complex_request *request, size_t *size)
{
    if (request->entity_count > CVY_MAX_ENTITIES || request->value_count > CVY_MAX_TYPES) {
        return cvy_commands_fail(commands, CVY_ERROR_LIMIT,
                                 "a command with %zu entities and %zu values is past CVY_MAX_ENTITIES or "
                                 "CVY_MAX_TYPES",
                                 request->entity_count, request->value_count);
    }
    if (request->value_count && !request->values) {
        return cvy_commands_fail(commands, CVY_ERROR_ARGUMENT, "the values to spawn with are null");
    }
    *size = cvy_block_bytes(sizeof(cvy_command) + sizeof(cvy_arguments) + 8,
                            request->entity_count + request->part_count, sizeof(cvy_entity));
    cvy_result result = CVY_OK;
    for (size_t i = 0; i < request->value_count && !result; i++) {
        result = measure_value(commands, request, &request->values[i], size);
    }
    return result;
}

/* Checks and records a command that has a cvy_arguments. `recorded`, unless it is null, gets those. */
static cvy_result record_arguments(cvy_commands *commands, const complex_request *request,
                                   cvy_arguments **recorded)
{
    if (!commands) {
        return refuse_null_commands();
    }
    size_t size = 0;
    cvy_result result = measure_request(commands, request, &size);
    const bool has_type = !result && request->value_count && request->kind != CVY_COMMAND_SPAWN;
    result = result ? result : reserve_command(commands, size, has_type ? request->values->type : NULL);
    if (result) {
        return result;
    }
    cvy_arguments *arguments = (cvy_arguments *)(void *)(commands->writer.cursor + sizeof(cvy_command));
    arguments->entities = (cvy_entity *)(void *)(arguments->values + request->value_count);
    arguments->entity_count = request->entity_count;
    arguments->parent = request->parent ? *request->parent : 0;
    arguments->is_child = request->parent != NULL;
    arguments->part_count = (uint32_t)request->part_count;
    arguments->value_count = request->value_count;
    if (request->entities) {
        memcpy(arguments->entities, request->entities, request->entity_count * sizeof(cvy_entity));
    }
    char *cursor = (char *)(arguments->entities + request->entity_count + request->part_count);
    for (size_t i = 0; i < request->value_count; i++) {
        arguments->values[i] = stow_value(&cursor, request, &request->values[i]);
    }
    finish_command(commands, request, cursor);
    if (recorded) {
        *recorded = arguments;
    }
    return CVY_OK;
}

static cvy_result record_spawns(cvy_commands *commands, const complex_request *request, cvy_entity *out)
{
    cvy_arguments *arguments = NULL;
    cvy_result result = record_arguments(commands, request, &arguments);
    if (!arguments) {
        return result;
    }
    cvy_entity first = cvy_commands_take_pending(commands, arguments->entity_count);
    for (size_t i = 0; i < arguments->entity_count; i++) {
        arguments->entities[i] = first + i;
    }
    if (out) {
        memcpy(out, arguments->entities, arguments->entity_count * sizeof *out);
    }
    return CVY_OK;
}

cvy_result cvy_defer_spawn_many_values(cvy_commands *commands, size_t count, cvy_entity *out,
                                       const cvy_value *values, size_t value_count)
{
    complex_request request = {
        .kind = CVY_COMMAND_SPAWN, .entity_count = count, .values = values, .value_count = value_count};
    return record_spawns(commands, &request, out);
}

cvy_result cvy_defer_instantiate(cvy_commands *commands, cvy_entity prefab, size_t count, cvy_entity *out)
{
    complex_request request = {.kind = CVY_COMMAND_INSTANTIATE, .target = prefab, .entity_count = count};
    return record_spawns(commands, &request, out);
}

cvy_entity cvy_defer_spawn_with_sized(cvy_commands *commands, const cvy_spawn_desc *given, size_t desc_size)
{
    cvy_spawn_desc desc;
    const char *fault = cvy_spawn_desc_read(&desc, given, desc_size);
    if (fault) {
        cvy_commands_fail(commands, CVY_ERROR_ARGUMENT, "%s", fault);
        return 0;
    }
    const size_t count = desc.part_count;
    const complex_request request = {.kind = desc.values ? CVY_COMMAND_SPAWN : CVY_COMMAND_INSTANTIATE,
                                     .target = desc.prefab,
                                     .entity_count = count + (count < SIZE_MAX),
                                     .part_count = count,
                                     .parent = desc.parent || desc.needs_parent ? &desc.parent : NULL,
                                     .values = desc.values,
                                     .value_count = desc.value_count};
    cvy_arguments *arguments = NULL;
    record_arguments(commands, &request, &arguments);
    if (!arguments) {
        return 0;
    }
    const cvy_entity root = arguments->entities[0] = cvy_commands_take_pending(commands, 1 + count);
    for (size_t i = 0; i < count; i++) {
        arguments->entities[1 + i] = root + 1 + i;
        arguments->entities[1 + count + i] = desc.parts[i];
    }
    if (desc.copies) {
        memcpy(desc.copies, arguments->entities + 1, count * sizeof *desc.copies);
    }
    return root;
}

cvy_result cvy_defer_destroy_many(cvy_commands *commands, const cvy_entity *entities, size_t count)
{
    if (count && !entities) {
        return cvy_commands_fail(commands, CVY_ERROR_ARGUMENT, "the entities to destroy are null");
    }
    complex_request request = {.kind = CVY_COMMAND_CHANGE_LIST,
                               .change = CVY_CHANGE_DESTROY,
                               .entities = entities,
                               .entity_count = count};
    return record_arguments(commands, &request, NULL);
}

/* The field's name takes the room of entities, which the command then does not count. */
cvy_result cvy_defer_edit_type(cvy_commands *commands, cvy_entity entity, const cvy_type *type,
                               const char *field, enum cvy_edit edit, const void *data)
{
    const char *fault = cvy_edit_fault(&(cvy_edit_request){edit, entity, type, field, data});
    if (fault) {
        return cvy_commands_fail(commands, CVY_ERROR_ARGUMENT, "%s", fault);
    }
    const size_t name_size = field ? strlen(field) + 1 : 0;
    const complex_request request = {.kind = CVY_COMMAND_EDIT,
                                     .change = CVY_CHANGE_SET,
                                     .target = entity,
                                     .entity_count = (name_size + sizeof entity - 1) / sizeof entity,
                                     .values = &(cvy_value){.type = type, .data = data},
                                     .value_count = type != NULL};
    cvy_arguments *arguments = NULL;
    const cvy_result result = record_arguments(commands, &request, &arguments);
    if (arguments) {
        cvy_bytes_copy(arguments->entities, field, name_size);
        arguments->entity_count = 0;
        arguments->edit = (uint8_t)edit;
        arguments->has_field = field != NULL;
    }
    return result;
}

static cvy_result record_resource(cvy_commands *commands, cvy_command_kind kind, const cvy_type *type,
                                  const void *data)
{
    complex_request request = {.kind = kind,
                               .change = CVY_CHANGE_SET,
                               .values = &(cvy_value){.type = type, .data = data},
                               .value_count = 1};
    return record_arguments(commands, &request, NULL);
}

cvy_result cvy_defer_set_resource_type(cvy_commands *commands, const cvy_type *type, const void *data)
{
    return record_resource(commands, CVY_COMMAND_SET_RESOURCE, type, data);
}

cvy_result cvy_defer_bind_resource_type(cvy_commands *commands, const cvy_type *type, void *pointer)
{
    if (type && type->name && !pointer) {
        return cvy_commands_fail(commands, CVY_ERROR_ARGUMENT,
                                 "the object to bind as resource %.255s is null", type->name);
    }
    return record_resource(commands, CVY_COMMAND_BIND_RESOURCE, type, pointer);
}

cvy_result cvy_defer_remove_resource_type(cvy_commands *commands, const cvy_type *type)
{
    return record_resource(commands, CVY_COMMAND_BIND_RESOURCE, type, NULL);
}

/* The world stands still for a system. Any other caller must be the host, with no step or job under way. */
static bool can_match_now(const cvy_commands *commands)
{
    const cvy_store *store = commands->queue->store;
    const cvy_origin *origin = cvy_running_in(&store->context);
    if (origin && origin->permit) {
        return true;
    }
    return cvy_queue_is_driver(commands->queue) &&
           !(cvy_gate_get(&store->context) & ~(unsigned)CVY_GATE_ITERATING);
}

static cvy_result record_for_matches(cvy_commands *commands, cvy_query query, cvy_change_kind change,
                                     const cvy_type *type, const void *data)
{
    if (commands && !can_match_now(commands)) {
        return cvy_commands_fail(
            commands, CVY_ERROR_BUSY,
            "a whole-query command matches when it is recorded, so outside a system it needs "
            "the thread that drives the world, with no step or entity job under way");
    }
    cvy_view view = {0};
    cvy_result result = commands ? cvy_catalog_view(commands->queue->catalog, query, &view) : CVY_OK;
    if (result) {
        return result;
    }
    complex_request request = {
        .kind = CVY_COMMAND_CHANGE_LIST,
        .change = change,
        .entity_count = view.query ? cvy_view_count(view).entities : 0,
        .values = &(cvy_value){.type = type, .data = data},
        .value_count = change != CVY_CHANGE_DESTROY,
    };
    cvy_arguments *arguments = NULL;
    result = record_arguments(commands, &request, &arguments);
    if (arguments) {
        cvy_view_copy(view, arguments->entities, arguments->entity_count);
    }
    return result;
}

cvy_result cvy_defer_add_all_type(cvy_commands *commands, cvy_query query, const cvy_type *type)
{
    return record_for_matches(commands, query, CVY_CHANGE_ADD, type, NULL);
}

cvy_result cvy_defer_set_all_type(cvy_commands *commands, cvy_query query, const cvy_type *type,
                                  const void *data)
{
    return record_for_matches(commands, query, CVY_CHANGE_SET, type, data);
}

cvy_result cvy_defer_remove_all_type(cvy_commands *commands, cvy_query query, const cvy_type *type)
{
    return record_for_matches(commands, query, CVY_CHANGE_REMOVE, type, NULL);
}

cvy_result cvy_defer_enable_all_type(cvy_commands *commands, cvy_query query, const cvy_type *type, bool on)
{
    return record_for_matches(commands, query, on ? CVY_CHANGE_ENABLE : CVY_CHANGE_DISABLE, type, NULL);
}

cvy_result cvy_defer_destroy_all(cvy_commands *commands, cvy_query query)
{
    return record_for_matches(commands, query, CVY_CHANGE_DESTROY, NULL, NULL);
}
