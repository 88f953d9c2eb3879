/* Declaring components, tags and buffers, and writing their values.
 *
 * A type's identity is its name: a declaration in a header serves every source file, shared library and
 * world, with no registration. Values are relocatable bytes, and all-zero is a valid value. */
#ifndef COVEY_TYPE_H
#define COVEY_TYPE_H

#include <covey/macros.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CVY_MAX_NAME 255 /* bytes in the name of a type, field, system, group or world */
#define CVY_MAX_TYPES 65536
#define CVY_MAX_FIELDS 4096
#define CVY_MAX_COMPONENT_SIZE (1 << 24)
#define CVY_MAX_ALIGNMENT 4096
#define CVY_MAX_BUFFER_ITEMS (1 << 30)

/* An index and a generation. Zero is null, and a destroyed entity's handle stays dead for ever. */
typedef uint64_t cvy_entity;

/* The low byte of each is its size. */
enum cvy_field_kind {
    CVY_I8 = 0x101,
    CVY_I16 = 0x102,
    CVY_I32 = 0x104,
    CVY_I64 = 0x108,
    CVY_U8 = 0x201,
    CVY_U16 = 0x202,
    CVY_U32 = 0x204,
    CVY_U64 = 0x208, /* also query and blob handles */
    CVY_F32 = 0x304,
    CVY_F64 = 0x308,
    CVY_BOOL = 0x401,
    CVY_CHAR = 0x501,          /* text: UTF-8 up to the first zero byte */
    CVY_ENTITY = 0x608,        /* rewritten when the entity that it names is spawned, instantiated or moved */
    CVY_UNSIGNED_BITS = 0x700, /* these two only through CVY_BIT_FIELD, which adds the size */
    CVY_SIGNED_BITS = 0x800
};

typedef struct cvy_field {
    const char *name;
    uint32_t kind; /* a cvy_field_kind, with what CVY_BIT_FIELD and CVY_WHEN put in its upper 20 bits */
    uint32_t offset;
    uint32_t count;
    uint32_t reserved; /* a relation's cvy_rule, and otherwise zero */
} cvy_field;

/* What becomes of a relation whose target is destroyed: see covey/index.h. */
enum cvy_rule {
    CVY_THEN_CLEAR = 1, /* the field becomes null */
    CVY_THEN_REMOVE,    /* the holder loses the component, or its buffer loses that item */
    CVY_THEN_DESTROY    /* the holder is destroyed too */
};

typedef struct cvy_fields {
    const cvy_field *items;
    size_t count;
} cvy_fields;

typedef struct cvy_names {
    const char *const *items;
    size_t count;
} cvy_names;

struct cvy_details;
struct cvy_old_value;

/* Bits of cvy_type.kind. */
enum cvy_kind {
    CVY_CLEANUP = 1,    /* outlasts cvy_destroy: the entity ends when its last such component is removed */
    CVY_ENABLEABLE = 2, /* can be switched off for an entity, with no structural change */
    CVY_TRANSIENT = 4,  /* its data stays out of hashes and saves, and loads as its default */
    CVY_INHERITED = 8,  /* tags: adding or removing it reaches descendants, and a new child takes it */
    CVY_MANAGED_ = 16,  /* built in: only the library adds, writes or removes it */
    /* Lives beside the tables, so adding or removing it moves no row. A batch that has a value of it holds
     * that one row. It cannot also be a cleanup, enableable or inherited type. */
    CVY_SPARSE = 32,
    /* Sparse, and outside hashes, snapshots, saves, scenes and instances; so are resources, events and lists
     * of the type. Only the host and local systems may touch it. */
    CVY_LOCAL = 64
};

/* The macros below fill this in; bindings do it at run time. A world copies what it needs, but a descriptor
 * given to a command must last until the sync point.
 *
 * A world owns the values that it is given: it takes their bytes, and runs `destroy` once on each. Hooks run
 * on the thread that drives the world, or `save` on one that reads it. Of the world's functions they may call
 * only cvy_world_fail. */
typedef struct cvy_type {
    uint32_t descriptor_size; /* sizeof(cvy_type); zero if it ends with `context` */
    uint32_t kind;            /* cvy_kind bits */
    uint64_t key;             /* cvy_type_key(name), or zero to have it computed in every call */
    const char *name;
    uint32_t size; /* zero for a tag */
    uint32_t alignment;
    uint32_t item_size;       /* buffers only */
    uint32_t inline_capacity; /* buffers only */
    /* Where given, only these bytes are hashed, compared, shown and migrated. A buffer's describe one item.
     */
    const cvy_fields *fields;
    /* Makes `to`, which holds the bytes of `from`, a value of its own. With `destroy` but no `copy`, a type
     * cannot be copied. */
    void (*copy)(void *to, const void *from, void *context);
    void (*destroy)(void *value, void *context); /* must accept all-zero */
    /* Returns the size of the saved form, and writes it if it fits. Only that form is saved, so it includes
     * the fields. */
    size_t (*save)(const void *value, void *bytes, size_t capacity, void *context);
    /* Fills a zeroed value from its saved form. False, with nothing to destroy, if that is malformed. */
    bool (*load)(void *value, const void *bytes, size_t size, void *context);
    void *context;
    /* for the macros only: where the library keeps a key that the compiler cannot fold */
    uint64_t *key_cache_;

    /* covey/details.h has the macros for the rest. */
    const struct cvy_details *details;
    /* What cvy_add gives, and what a load gives the fields that a file lacks; a buffer's is one item. Its
     * entity fields are null, and the type has no copy or destroy hook. Default: the nested structs' own
     * defaults, and zero around them. */
    const void *defaults;
    const cvy_names *former_names;
    /* Finishes a value, or a buffer's item, that comes from another version or layout of the type, after the
     * fields that match have been carried over. False fails the load or the replacement. */
    bool (*migrate)(void *value, const struct cvy_old_value *old, void *context);
    uint64_t version; /* saved with the type: raise it when the meaning of a field changes */
} cvy_type;

/* A type with bytes for it. Null data means zero. */
typedef struct cvy_value {
    const cvy_type *type;
    const void *data;
    uint32_t is_array; /* 1 if `data` holds one value for each entity spawned */
    uint32_t reserved; /* zero, except in a CVY_DEFAULT that the world must put together */
} cvy_value;

/* Any thread. The hash of a name by which types are found. */
CVY_API uint64_t cvy_type_key(const char *name);

/* Declares the C type T, one identifier, as a component. Members of cvy_type may follow. If they include
 * fields, list every member, since hashes and diffs see no others:
 * CVY_COMPONENT(Aim, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Aim, target), CVY_FIELD(Aim, range, CVY_F32))).
 * Resources, events and collected items are declared the same way. */
#define CVY_COMPONENT(...) CVY_EXPAND_(CVY_COMPONENT_(__VA_ARGS__, CVY_NO_OPTION_))

/* Declares a component with no data, and no C type: CVY_TAG(Name), or CVY_TAG(Name, .kind = ...). */
#define CVY_TAG(...) CVY_EXPAND_(CVY_TAG_(__VA_ARGS__, CVY_NO_OPTION_))

/* CVY_BUFFER(Name, Item, inline_capacity, ...), with a capacity of at least one, defines the struct Name, a
 * growable array of Item, and declares it as a component. Its member `count` may be read and lowered;
 * cvy_items gives the items. The calls that take a value copy the items. Never assign one buffer to another.
 */
#define CVY_BUFFER(...) CVY_EXPAND_(CVY_BUFFER_(__VA_ARGS__, CVY_NO_OPTION_))

/* The items of a buffer, valid until it grows or moves. Evaluates `buffer`, a pointer, more than once. */
#define cvy_items(buffer) ((buffer)->spilled ? (buffer)->heap : (buffer)->local)

/* The initialiser of a buffer that holds an array's items: cvy_set(world, e, Path, CVY_ITEMS(points, 20)). */
/* clang-format off */
#define CVY_ITEMS(items, count) {CVY_NUMBER_(uint32_t, count), 1, {items}}
/* clang-format on */

/* The descriptor of a declared type. */
#define CVY_TYPE(T) CVY_TYPE_(T)

#define CVY_FIELDS(...) CVY_LASTING_LIST_(cvy_fields, cvy_field, __VA_ARGS__)

/* A member of T that is one value of `kind`, or an array or struct of them. */
#define CVY_FIELD(T, member, kind)                                                                           \
    CVY_ITEM_(cvy_field, #member, kind, offsetof(T, member),                                                 \
              sizeof(CVY_CAST_(T *, CVY_NULL_)->member) / ((kind)&0xff), 0)
#define CVY_ENTITY_FIELD(T, member) CVY_FIELD(T, member, CVY_ENTITY)

/* An entity field, or an array of them, with a cvy_rule. In a buffer, T is the item. In a union, or CVY_WHEN
 * into the rule. */
#define CVY_RELATION(T, member, rule)                                                                        \
    CVY_ITEM_(cvy_field, #member, CVY_ENTITY | (CVY_NUMBER_(uint32_t, rule) & ~0xffU), offsetof(T, member),  \
              sizeof(CVY_CAST_(T *, CVY_NULL_)->member) / (CVY_ENTITY & 0xff),                               \
              CVY_NUMBER_(uint32_t, rule) & 0xffU)

/* Or this into the kind of a union's member. The field then exists only while its selector holds `value`,
 * from 0 to 4094. The selector is the nearest earlier field without CVY_WHEN: one integer, bool or bitfield.
 * Fields of different values may overlap. Evaluates `value` twice. */
#define CVY_WHEN(value)                                                                                      \
    (CVY_NUMBER_(uint64_t, value) < 4095 ? (CVY_NUMBER_(uint32_t, value) + 1) << 20 : 0xf00U)

/* A bitfield, of CVY_UNSIGNED_BITS or CVY_SIGNED_BITS and 1 to 32 bits wide. C cannot tell where one lies, so
 * `first_bit` does: it counts from the lowest bit of the value's first byte. */
#define CVY_BIT_FIELD(member, kind, first_bit, width)                                                        \
    CVY_ITEM_(cvy_field, #member,                                                                            \
              CVY_NUMBER_(uint32_t, (kind) | CVY_BITS_(CVY_NUMBER_(uint32_t, first_bit) % 8,                 \
                                                       CVY_NUMBER_(uint32_t, width))),                       \
              CVY_NUMBER_(uint32_t, first_bit) / 8, 1, 0)
#define CVY_BITS_(shift, width)                                                                              \
    ((width)-1 < 32 ? ((shift) + (width) + 7) / 8 | (shift) << 12 | ((width)-1) << 15 : 0xf00U)

/* The whole of a component, or of a buffer's item, that is not a struct. */
#define CVY_VALUE_FIELD(kind) CVY_ITEM_(cvy_field, "value", kind, 0, 1, 0)

/* Values: from an initialiser; a tag, or zero; the type's default; from a variable; from an array with one
 * for each entity. In C a CVY_VALUE lasts to the end of its block; in C++, until its line next runs on this
 * thread, so a recursive function that stores one should use CVY_COPY. */
#define CVY_VALUE(T, ...) CVY_STRUCT_(cvy_value, CVY_TYPE(T), CVY_LASTING_LITERAL_(T, __VA_ARGS__), 0, 0)
#define CVY_ZERO(T) CVY_STRUCT_(cvy_value, CVY_TYPE(T), CVY_NULL_, 0, 0)
#define CVY_DEFAULT(T) cvy_default_(CVY_TYPE(T))
#define CVY_COPY(T, pointer) CVY_STRUCT_(cvy_value, CVY_TYPE(T), CVY_NULLABLE_(T, pointer), 0, 0)
#define CVY_ARRAY(T, pointer) CVY_STRUCT_(cvy_value, CVY_TYPE(T), CVY_NULLABLE_(T, pointer), 1, 0)
static inline cvy_value cvy_default_(const cvy_type *type)
{
    return CVY_STRUCT_(cvy_value, type, type->item_size ? CVY_NULL_ : type->defaults, 0,
                       !type->defaults && type->details ? 1U : 0U);
}

/* These two hide an entity from every query that does not name them. Instances leave cvy_prefab behind. */
CVY_TAG(cvy_prefab, .kind = CVY_INHERITED);
CVY_TAG(cvy_disabled, .kind = CVY_INHERITED);

/* On entities that were destroyed and still have cleanup components. */
CVY_TAG(cvy_destroyed, .kind = CVY_MANAGED_);

/* On entities that have, or have had, a parent or a child. cvy_set_parent keeps it. */
typedef struct cvy_links {
    CVY_ALIGNAS_(8) cvy_entity parent, first_child, last_child, previous_sibling, next_sibling;
} cvy_links;
CVY_COMPONENT(cvy_links, .kind = CVY_MANAGED_,
              .fields = CVY_FIELDS(CVY_ENTITY_FIELD(cvy_links, parent),
                                   CVY_ENTITY_FIELD(cvy_links, first_child),
                                   CVY_ENTITY_FIELD(cvy_links, last_child),
                                   CVY_ENTITY_FIELD(cvy_links, previous_sibling),
                                   CVY_ENTITY_FIELD(cvy_links, next_sibling)));

#ifdef __cplusplus
}
#endif

#endif
