/* The types that one world has met. A component is the world's own record of a type. What other layers keep
 * for a type, such as its tables or its resource, they keep themselves, by the component's id or key. */
#ifndef COVEY_TYPES_REGISTRY_H
#define COVEY_TYPES_REGISTRY_H

#include "base/array.h"
#include "base/map.h"
#include "context/context.h"
#include "types/notes.h"

/* How a descriptor is used, which decides whether the world takes its hooks. Every copy of a descriptor may
 * have hooks of its own, in a shared library that can be unloaded. docs/embedding.md gives users the rule. */
typedef enum cvy_use {
    CVY_USE_READ,  /* takes none, unless the world has not met the type */
    CVY_USE_WRITE, /* takes them, unless the type is claimed */
    CVY_USE_CLAIM  /* takes them always */
} cvy_use;

enum {
    CVY_CHECKED_FIELDS = 4
};

/* The twins of a type that shards post: see state/twins.h. Those before the goals have its layout. */
enum {
    CVY_TWIN_POSTED, /* for the events that a shard has posted: see CVY_POSTABLE */
    CVY_TWIN_ONWARD, /* for those that have come from another shard, and must go further */
    CVY_TWIN_GOALS,  /* for a cvy_goal beside each of those */
    CVY_TWINS
};

typedef struct cvy_component {
    cvy_type type; /* with its key filled in, and pointing to the world's copies of the name and fields */
    /* Its kind, if it is plain, has no hooks and `entity_words` covers its entity fields. Otherwise no
     * descriptor's kind. */
    uint64_t plain_kind;
    uint64_t entity_words; /* a bit for each of its first 64 words of eight bytes that is an entity */
    /* Where the descriptors that were compared in full keep their fields: the first, and then as the keys of
     * a map those of other source files. These addresses are never dereferenced. */
    const cvy_fields *seen_fields;
    cvy_map more_seen_fields;
    uint32_t id;       /* counts types in order of first use, so no observable order may follow it */
    bool owns;         /* cvy_type_owns */
    bool has_entities; /* some field is an entity */
    bool has_hooks;
    bool has_relations;
    cvy_use hooks_from; /* the strongest use so far */
    bool is_from_file;  /* only a load has described it so far, and no descriptor of the program */
    cvy_fields fields;
    cvy_notes *notes;    /* what the descriptor's details, defaults and former names point into; or null */
    const void *initial; /* the value that adding gives, or null for zero */
    /* Higher layers keep these here, since they ask for them with each value. */
    struct cvy_sparse_set *set;         /* null until a sparse type has had a holder */
    struct cvy_subscriber *subscribers; /* those that follow this type alone: see change/journal.h */
    uint64_t folded_away;               /* see commands/news.c */
    /* The latest addresses of fields that cvy_component_agrees has compared in full. Relaxed: any thread
     * writes them, and they publish nothing. */
    _Atomic(const cvy_fields *) checked_fields[CVY_CHECKED_FIELDS];
    struct cvy_registry *registry;
    atomic_bool remembers; /* it is in the registry's list of those that remember an address */
    _Atomic(struct cvy_component *) next_remembering;
    struct cvy_component *twins[CVY_TWINS]; /* null unless shards post it */
    struct cvy_component *original;         /* null unless it is a twin */
} cvy_component;

/* The first three members make it a vector of components, by id. */
typedef struct cvy_registry {
    cvy_component **items;
    size_t count, capacity;
    cvy_map by_key;
    /* From each key that a replaced type has or had to its component. It changes only while nothing runs. */
    cvy_map replaced;
    cvy_context *context;
    /* The components that remember a descriptor's address, so that forgetting visits no others. Relaxed:
     * readers on any thread push, and only the host follows the links, when no reader is left. */
    _Atomic(cvy_component *) remembering;
    cvy_component *prefab, *disabled, *destroyed, *links; /* the built-in types */
    bool has_hooks;                                       /* some type has a copy or destroy hook */
    bool has_relations;
} cvy_registry;

/* Registers the built-in types in a zeroed registry. Release it even on failure. */
cvy_result cvy_registry_init(cvy_registry *registry, cvy_context *context);
void cvy_registry_release(cvy_registry *registry);

/* Makes the record of a sound descriptor, which is in no registry. Null if memory runs out. */
cvy_component *cvy_component_create(const cvy_allocator *allocator, const cvy_type *type);
void cvy_component_destroy(const cvy_allocator *allocator, cvy_component *component);

/* Exchanges the descriptions of a registered component and one from cvy_component_create, and forgets every
 * descriptor. The first keeps its address, its id and what higher layers keep in it. It may get a new key,
 * which no other component has. This cannot fail, and a second call undoes it. */
void cvy_component_exchange(cvy_registry *registry, cvy_component *component, cvy_component *other);

/* Undoes the registering of a type that nothing else has met yet. */
void cvy_registry_remove_last(cvy_registry *registry);

/* Null if the world has not met the type. */
static inline cvy_component *cvy_component_find(const cvy_registry *registry, uint64_t key)
{
    return cvy_map_find(&registry->by_key, key);
}

/* The registry's component for the same type as one from another registry, or null. */
static inline cvy_component *cvy_component_counterpart(const cvy_registry *registry,
                                                       const cvy_component *other)
{
    return cvy_component_find(registry, other->type.key);
}

CVY_INLINE bool cvy_component_has_seen_fields(const cvy_component *component, const cvy_type *type)
{
    return CVY_LIKELY(component->seen_fields == type->fields) ||
           cvy_map_find(&component->more_seen_fields, (uintptr_t)type->fields);
}

/* A descriptor's size and alignment, as one word to compare. */
CVY_INLINE uint64_t cvy_layout_of(const cvy_type *type)
{
    _Static_assert(offsetof(cvy_type, alignment) == offsetof(cvy_type, size) + sizeof(uint32_t), "adjacent");
    uint64_t layout = 0;
    memcpy(&layout, (const char *)type + offsetof(cvy_type, size), sizeof layout);
    return layout;
}

/* True if a descriptor that has the component's key agrees with it so far that it needs no closer look. Any
 * thread may ask. */
CVY_INLINE bool cvy_component_recognises(const cvy_component *component, const cvy_type *type)
{
    const cvy_type *known = &component->type;
    return cvy_layout_of(known) == cvy_layout_of(type) && known->kind == type->kind &&
           cvy_component_has_seen_fields(component, type) &&
           (CVY_LIKELY(
                !(component->owns | type->item_size | (uintptr_t)type->copy | (uintptr_t)type->destroy)) ||
            (known->item_size == type->item_size && cvy_hook_set_of(known) == cvy_hook_set_of(type)));
}

/* The same question for the direct calls' inline paths, which is also false unless the type is plain. */
CVY_INLINE bool cvy_component_recognises_plain(const cvy_component *component, const cvy_type *type)
{
    return !((cvy_layout_of(&component->type) ^ cvy_layout_of(type)) | (component->plain_kind ^ type->kind) |
             type->item_size | (uintptr_t)type->copy | (uintptr_t)type->destroy) &&
           cvy_component_has_seen_fields(component, type);
}

/* True if a descriptor that has the component's key is sound and agrees with it. Any thread may ask. */
bool cvy_component_agrees(cvy_component *component, const cvy_type *type);

/* The quickest ways to a value compare only a descriptor's key and size, which cannot tell a replaced type
 * from what it was. So such a type is kept out of them, and the slower ways ask cvy_type_is_outdated. */
static inline bool cvy_component_was_replaced(const cvy_component *component)
{
    return cvy_map_find(&component->registry->replaced, component->type.key) != NULL;
}

/* The key that those ways compare: for a replaced type, one that no descriptor has. */
static inline uint64_t cvy_component_quick_key(const cvy_component *component)
{
    return CVY_UNLIKELY(cvy_component_was_replaced(component)) ? cvy_mix(component->type.key)
                                                               : component->type.key;
}

bool cvy_type_differs_from_replacement(const cvy_registry *registry, const cvy_type *type);

/* True if a descriptor, which may be null, is of a type that has been replaced by another version. Any thread
 * may ask, and may report it. */
CVY_INLINE bool cvy_type_is_outdated(const cvy_registry *registry, const cvy_type *type)
{
    return CVY_UNLIKELY(registry->replaced.count) && cvy_type_differs_from_replacement(registry, type);
}
cvy_result cvy_fail_outdated(const cvy_registry *registry, const cvy_type *type);

/* For calls that only read, on any thread. Checks the descriptor, and gives its component, or null if the
 * world has not met the type. */
cvy_result cvy_component_consult(const cvy_registry *registry, const cvy_type *type, cvy_component **out);

/* Finds or makes the component, after checking the whole descriptor. */
cvy_result cvy_component_register(cvy_registry *registry, const cvy_type *type, cvy_use use,
                                  cvy_component **out);

/* Does the same for a call that writes, but skips the checks if it recognises the descriptor. */
cvy_result cvy_component_resolve(cvy_registry *registry, const cvy_type *type, cvy_component **out);

/* Takes the hooks of a descriptor that agrees with the component, if its use allows that. */
void cvy_component_take_hooks(cvy_component *component, const cvy_type *type, cvy_use use);

/* The same, and takes the notes that the component lacks. False, with no report, if memory runs out. */
bool cvy_component_learn(cvy_component *component, const cvy_type *type, cvy_use use);

/* True if the component runs the hooks of a descriptor that only read it, for want of any others. Commands
 * and scenes bring their hooks to no other component. */
static inline bool cvy_component_awaits_hooks(const cvy_component *component)
{
    return component->has_hooks && component->hooks_from == CVY_USE_READ;
}

/* Forgets every descriptor that was recognised, since reloaded code may have others at the same addresses. */
void cvy_registry_forget_descriptors(cvy_registry *registry);

/* Registers a type that the registry lacks, from another registry's component. */
cvy_result cvy_component_copy(cvy_registry *registry, const cvy_component *other, cvy_component **out);

/* Reports that a descriptor is null, unsound, or at odds with the component, which may be null. */
cvy_result cvy_fail_type(cvy_context *context, const cvy_component *component, const cvy_type *type);

/* Reports that a system, which is not local, has used a local type. */
cvy_result cvy_fail_local(cvy_context *context, const char *system, const cvy_type *type);

/* For the driver. Reports the use of a local type by a system that has the world. */
static inline cvy_result cvy_type_check_local(cvy_context *context, const cvy_type *type)
{
    return CVY_UNLIKELY(cvy_type_is_local(type) && context->borrower)
               ? cvy_fail_local(context, context->borrower, type)
               : CVY_OK;
}

/* Reports unless the type can be an event, a collected item or a reduced total, which are copied as bytes. */
cvy_result cvy_type_check_channel(cvy_context *context, const cvy_type *type);

#endif
