/* How a command is laid out in a recording.
 *
 * A plain command changes one entity's plain data and nothing else, so the merge can fold it with that
 * entity's other commands, and spread the work. Any other command is complex: it may run a hook, allocate, or
 * reach other entities. The merge applies a complex command alone, through the same code as the direct call.
 *
 * What follows a command's header depends on its kind:
 *
 *   a change        nothing for a destroy, and otherwise one cvy_packed (see cvy_command_value)
 *   a plain spawn   a cvy_packed for each value
 *   a new parent    that entity, or nothing if the command detaches its target
 *   a field         a cvy_field_write
 *   an enabling     a cvy_enabling
 *   a sort          a cvy_sort_request
 *   all others      a cvy_arguments
 *
 * Each part begins at a multiple of eight, also where a pointer has four bytes. */
#ifndef COVEY_COMMANDS_COMMAND_H
#define COVEY_COMMANDS_COMMAND_H

#include "change/change.h"

typedef enum cvy_command_kind {
    CVY_COMMAND_CHANGE,
    CVY_COMMAND_SPAWN,
    CVY_COMMAND_CHANGE_LIST,
    CVY_COMMAND_INSTANTIATE,
    CVY_COMMAND_SET_PARENT,
    CVY_COMMAND_SET_RESOURCE,
    CVY_COMMAND_BIND_RESOURCE,
    CVY_COMMAND_SET_FIELD,
    CVY_COMMAND_ENABLE_SYSTEM,
    CVY_COMMAND_SORT,
    CVY_COMMAND_EDIT,
} cvy_command_kind;

typedef struct cvy_command {
    uint8_t kind;   /* a cvy_command_kind */
    uint8_t change; /* a cvy_change_kind */
    bool is_complex;
    bool is_void;      /* the merge has reported it as faulty, and will only dispose of it */
    uint32_t size;     /* in units of eight bytes, with all that follows it */
    cvy_entity target; /* the entity that it changes, or that a plain spawn makes */
} cvy_command;

/* A type, then its bytes if the command has any, padded to eight. */
typedef struct cvy_packed {
    const cvy_type *type;
    _Alignas(8) char data[];
} cvy_packed;

/* New bytes for a part of a value. */
typedef struct cvy_field_write {
    const cvy_type *type;
    uint32_t offset, size;
    _Alignas(8) char data[];
} cvy_field_write;

typedef struct cvy_enabling {
    uint64_t system; /* or a group */
    bool on;
} cvy_enabling;

typedef struct cvy_arguments {
    /* The entities to change, or the ids of the spawns. They may be pending until the merge resolves them. */
    cvy_entity *entities;
    size_t entity_count;
    cvy_entity parent; /* of a spawn that `is_child`; null if that handle is stale */
    bool is_child;
    uint8_t edit;   /* a cvy_edit; this and the next are set only in a CVY_COMMAND_EDIT */
    bool has_field; /* its name lies where `entities` points */
    /* An instance with parts has the ids of its root and of their copies in `entities`. The parts themselves
     * follow those, beyond `entity_count`. */
    uint32_t part_count;
    size_t value_count;
    _Alignas(8) cvy_value values[]; /* their data lies behind, aligned, except a bound resource's */
} cvy_arguments;

static inline cvy_command *cvy_command_next(const cvy_command *command)
{
    return (cvy_command *)(void *)((char *)command + (size_t)command->size * 8);
}

static inline bool cvy_command_has_arguments(const cvy_command *command)
{
    return command->is_complex && command->kind != CVY_COMMAND_CHANGE &&
           command->kind != CVY_COMMAND_SET_PARENT && command->kind != CVY_COMMAND_SET_FIELD &&
           command->kind != CVY_COMMAND_ENABLE_SYSTEM && command->kind != CVY_COMMAND_SORT;
}

static inline cvy_arguments *cvy_command_arguments(const cvy_command *command)
{
    CVY_ASSERT(cvy_command_has_arguments(command));
    return (cvy_arguments *)(void *)(command + 1);
}

static inline cvy_packed *cvy_command_packed(const cvy_command *command)
{
    return (cvy_packed *)(void *)(command + 1);
}

static inline size_t cvy_packed_size(const cvy_type *type)
{
    return sizeof(cvy_packed) + cvy_round_up(type->size, 8);
}

/* The next of a plain spawn's values, which end where the command does. */
static inline cvy_packed *cvy_packed_next(const cvy_packed *value)
{
    return (cvy_packed *)(void *)((char *)value + cvy_packed_size(value->type));
}

/* The value that a change sets, or the items that it appends. */
typedef struct cvy_payload {
    void *data; /* null for zero, and for a change that takes no value */
    size_t count;
} cvy_payload;

/* An append holds a 32-bit count and then its items, unaligned. A complex change aligns its value for the
 * hooks, and holds a spilled buffer's items behind it. */
CVY_INLINE cvy_payload cvy_command_value(const cvy_command *command)
{
    CVY_ASSERT(command->kind == CVY_COMMAND_CHANGE && command->change != CVY_CHANGE_DESTROY);
    cvy_packed *packed = cvy_command_packed(command);
    if (command->change == CVY_CHANGE_APPEND) {
        uint32_t count = 0;
        memcpy(&count, packed->data, sizeof count);
        return (cvy_payload){packed->data + sizeof count, count};
    }
    if ((void *)packed->data == (void *)cvy_command_next(command)) {
        return (cvy_payload){NULL, 0};
    }
    const size_t padding = command->is_complex ? -(uintptr_t)packed->data & (packed->type->alignment - 1) : 0;
    return (cvy_payload){packed->data + padding, 1};
}

/* Returns where a CVY_COMMAND_SET_PARENT holds the parent, or null if it detaches its target. */
static inline cvy_entity *cvy_command_parent(const cvy_command *command)
{
    CVY_ASSERT(command->kind == CVY_COMMAND_SET_PARENT);
    return cvy_command_next(command) != command + 1 ? (cvy_entity *)(void *)(command + 1) : NULL;
}

static inline cvy_field_write *cvy_command_field(const cvy_command *command)
{
    CVY_ASSERT(command->kind == CVY_COMMAND_SET_FIELD);
    return (cvy_field_write *)(void *)(command + 1);
}

static inline bool cvy_command_spawns(const cvy_command *command)
{
    return command->kind == CVY_COMMAND_SPAWN || command->kind == CVY_COMMAND_INSTANTIATE;
}

/* Runs the destroy hooks of the values of a command that will not be applied. */
void cvy_command_discard(const cvy_command *command);

#endif
