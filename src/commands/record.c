/* Records plain commands, each of which takes a few stores. */
#include "commands/record.h"

#include "base/hash.h"
#include "types/values.h"

/* A pending handle is a hash of the recording piece's place in replay order, plus the number of its earlier
 * spawns. So it does not depend on the worker, and nothing limits the nesting or the number of pieces. The
 * hash has 61 bits: that is the chance against which a stale handle could name some later spawn. */
static cvy_entity first_pending_of(const cvy_commands *commands)
{
    uint64_t identity = commands->identity;
    for (const cvy_origin *level = commands->origin; level; level = level->caller) {
        identity = cvy_hash_word(identity, level == commands->origin ? level->version : level->calls);
        identity = cvy_hash_word(identity, level->piece);
    }
    return CVY_PENDING_BIT | (identity & ~(UINT64_C(1) << 31));
}

static cvy_result check_locality(const cvy_commands *commands, const cvy_type *type, bool is_local)
{
    cvy_context *context = &commands->queue->store->context;
    const cvy_origin *origin = commands->origin;
    if (!origin || !origin->permit) {
        return origin && is_local ? cvy_type_check_local(context, type) : CVY_OK;
    }
    if (origin->permit->is_local == is_local) {
        return CVY_OK;
    }
    return is_local
               ? cvy_fail_local(context, origin->name, type)
               : cvy_fail(context, CVY_ERROR_ACCESS,
                          type && type->name
                              ? "system \"%s\" is local, so it may command only local types, and not %.255s"
                              : "system \"%s\" is local, so it cannot spawn, destroy, sort or re-parent "
                                "entities%s",
                          origin->name, type && type->name ? type->name : "");
}

CVY_NOINLINE cvy_result cvy_commands_make_room(cvy_commands *commands, size_t size, const cvy_type *type)
{
    const bool is_local = type && cvy_type_is_local(type);
    const cvy_result result = check_locality(commands, type, is_local);
    return result ? result : cvy_commands_open(commands, size, is_local);
}

cvy_result cvy_commands_open(cvy_commands *commands, size_t size, bool comes_last)
{
    if (commands->suspended) {
        return cvy_commands_fail(commands, CVY_ERROR_BUSY,
                                 "a parallel-for's callback used its caller's commands instead of its own");
    }
    if (commands->spawned > CVY_MAX_ENTITIES) {
        return cvy_commands_fail(commands, CVY_ERROR_LIMIT,
                                 "more than CVY_MAX_ENTITIES spawns were recorded");
    }
    cvy_commands_touch(commands);
    cvy_writer_close(&commands->writer, commands->arena);
    if (size / 8 > UINT32_MAX || !cvy_writer_open(&commands->writer, commands->arena, &commands->queue->slabs,
                                                  &commands->recordings, size)) {
        return cvy_commands_fail(commands, CVY_ERROR_MEMORY, "out of memory while recording a command");
    }
    commands->writer.recording->comes_last = comes_last;
    commands->writer.recording->source = commands->origin ? commands->origin->name : NULL;
    commands->writer.recording->first_pending = first_pending_of(commands) + commands->spawned;
    return CVY_OK;
}

/* A descriptor is checked in full only at the sync point, so its size may still be anything. */
CVY_INLINE bool fits_plain_command(const cvy_type *type)
{
    return cvy_type_is_plain(type) && type->size <= CVY_MAX_COMPONENT_SIZE;
}

/* A change to such a type is complex, but is laid out and recorded like a plain one. */
CVY_INLINE bool is_only_sparse(const cvy_type *type)
{
    return type->kind == CVY_SPARSE &&
           !(type->item_size | (uintptr_t)type->copy | (uintptr_t)type->destroy) && type->alignment - 1 < 8 &&
           type->size <= CVY_MAX_COMPONENT_SIZE;
}

CVY_INLINE cvy_result record_change(cvy_commands *commands, cvy_change_kind change, cvy_entity entity,
                                    const cvy_type *type, const void *data)
{
    bool destroys = change == CVY_CHANGE_DESTROY;
    bool switches = change == CVY_CHANGE_ENABLE || change == CVY_CHANGE_DISABLE;
    bool is_complex = !destroys && (!type || !fits_plain_command(type));
    if (CVY_UNLIKELY(!commands || (is_complex && !(type && is_only_sparse(type))) ||
                     (switches && !(type->kind & CVY_ENABLEABLE)))) {
        return cvy_record_complex_change(commands, change, entity, type, data);
    }
    size_t size = sizeof(cvy_command) + (change == CVY_CHANGE_SET ? cvy_packed_size(type)
                                         : destroys               ? 0
                                                                  : sizeof(cvy_packed));
    if (CVY_UNLIKELY(!cvy_writer_has_room(&commands->writer, size))) {
        cvy_result result = cvy_commands_make_room(commands, size, type);
        if (result) {
            return result;
        }
    }
    cvy_command *command = (cvy_command *)(void *)commands->writer.cursor;
    cvy_commands_advance(commands, size);
    if (cvy_entity_is_pending(entity)) {
        commands->writer.recording->targets_pending = true;
    }
    *command = (cvy_command){.change = (uint8_t)change, .size = (uint32_t)(size / 8), .target = entity};
    if (is_complex) {
        command->is_complex = commands->writer.recording->has_complex = true;
    }
    if (!destroys) {
        cvy_command_packed(command)->type = type;
    }
    if (change == CVY_CHANGE_SET) {
        cvy_bytes_copy(cvy_command_packed(command)->data, data, type->size);
    }
    return CVY_OK;
}

cvy_result cvy_defer_destroy(cvy_commands *commands, cvy_entity entity)
{
    return record_change(commands, CVY_CHANGE_DESTROY, entity, NULL, NULL);
}

cvy_result cvy_defer_set_type(cvy_commands *commands, cvy_entity entity, const cvy_type *type,
                              const void *data)
{
    return record_change(commands, CVY_CHANGE_SET, entity, type, data);
}

cvy_result cvy_defer_add_type(cvy_commands *commands, cvy_entity entity, const cvy_type *type)
{
    return record_change(commands, CVY_CHANGE_ADD, entity, type, NULL);
}

cvy_result cvy_defer_remove_type(cvy_commands *commands, cvy_entity entity, const cvy_type *type)
{
    return record_change(commands, CVY_CHANGE_REMOVE, entity, type, NULL);
}

cvy_result cvy_defer_enable_type(cvy_commands *commands, cvy_entity entity, const cvy_type *type, bool on)
{
    return record_change(commands, on ? CVY_CHANGE_ENABLE : CVY_CHANGE_DISABLE, entity, type, NULL);
}

/* Returns the size of the spawn as a plain command, or zero if it is complex or needs a closer look. */
CVY_INLINE size_t plain_spawn_size(const cvy_value *values, size_t count)
{
    if ((count && !values) || count > CVY_MAX_TYPES) {
        return 0;
    }
    size_t size = sizeof(cvy_command);
    uint64_t met = 0; /* a bit for each key so far, which spares most searches for a repeated type */
    for (size_t i = 0; i < count; i++) {
        const cvy_type *type = values[i].type;
        if (!type || !fits_plain_command(type) || cvy_value_has_unknown_bits(&values[i])) {
            return 0;
        }
        const uint64_t bit = UINT64_C(1) << (cvy_key_of(type) >> 58);
        for (size_t earlier = 0; CVY_UNLIKELY(met & bit) && earlier < i; earlier++) {
            if (cvy_key_of(values[earlier].type) == cvy_key_of(type)) {
                return 0;
            }
        }
        met |= bit;
        size += cvy_packed_size(type);
    }
    return size;
}

cvy_entity cvy_defer_spawn_values(cvy_commands *commands, const cvy_value *values, size_t value_count)
{
    size_t size = commands ? plain_spawn_size(values, value_count) : 0;
    if (CVY_UNLIKELY(!size)) {
        cvy_entity pending = 0;
        cvy_defer_spawn_many_values(commands, 1, &pending, values, value_count);
        return pending;
    }
    if (CVY_UNLIKELY(!cvy_writer_has_room(&commands->writer, size)) &&
        cvy_commands_make_room(commands, size, NULL)) {
        return 0;
    }
    cvy_command *command = (cvy_command *)(void *)commands->writer.cursor;
    cvy_entity pending = cvy_commands_take_pending(commands, 1);
    cvy_commands_advance(commands, size);
    *command = (cvy_command){.kind = CVY_COMMAND_SPAWN, .size = (uint32_t)(size / 8), .target = pending};
    cvy_packed *packed = cvy_command_packed(command);
    for (size_t i = 0; i < value_count; i++, packed = cvy_packed_next(packed)) {
        packed->type = values[i].type;
        cvy_bytes_copy(packed->data, values[i].data, values[i].type->size);
    }
    return pending;
}
