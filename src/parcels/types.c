/* Keeps a codec's list of types, and derives how each travels. */
#include "parcels/wire.h"

#include "base/hash.h"
#include "state/save/format.h"
#include "types/details.h"

/* The place of the first listed type whose key is not lower. */
static size_t place_in_codec(const cvy_codec *codec, const cvy_component *component)
{
    size_t at = 0;
    for (size_t beyond = codec->components.count; at < beyond;) {
        const size_t middle = at + (beyond - at) / 2;
        if (codec->components.items[middle]->type.key < component->type.key) {
            at = middle + 1;
        } else {
            beyond = middle;
        }
    }
    return at;
}

bool cvy_codec_lists(const cvy_codec *codec, const cvy_component *component)
{
    const size_t at = place_in_codec(codec, component);
    return at < codec->components.count && codec->components.items[at] == component;
}

static void list_in_codec(cvy_codec *codec, cvy_component *component)
{
    if (cvy_codec_ignores(codec, component) || cvy_codec_lists(codec, component)) {
        return;
    }
    const size_t at = place_in_codec(codec, component);
    if (cvy_codec_allocated(codec,
                            CVY_PUSH(&codec->store->context.allocator, &codec->components, component))) {
        cvy_component **items = codec->components.items;
        memmove((void *)(items + at + 1), (void *)(items + at),
                (codec->components.count - 1 - at) * sizeof *items);
        items[at] = component;
    }
}

static cvy_wire_form wire_form_of(const cvy_type *type)
{
    return !type->size || (type->kind & CVY_TRANSIENT) ? CVY_WIRE_NOTHING
           : type->item_size                           ? CVY_WIRE_BUFFER
           : cvy_type_has_hooks(type)                  ? CVY_WIRE_HOOK
                                                       : CVY_WIRE_FIXED;
}

/* It leaves out offsets, padding and the size of a pointer, which differ between machines. */
uint64_t cvy_wire_layout(const cvy_component *component)
{
    const cvy_type *type = &component->type;
    const cvy_wire_form form = wire_form_of(type);
    const bool is_packed = form == CVY_WIRE_FIXED || form == CVY_WIRE_BUFFER;
    uint64_t hash = cvy_hash_word(type->key, (uint64_t)(type->kind & CVY_ENABLEABLE) << 8 | form);
    hash = cvy_hash_word(hash, type->version);
    hash = cvy_hash_word(hash, is_packed && !cvy_field_count(type) ? cvy_described_size(type) : 0);
    for (size_t i = 0; is_packed && i < cvy_field_count(type); i++) {
        const cvy_field *field = &type->fields->items[i];
        const uint32_t kind = field->kind & (cvy_field_is_bits(field) ? ~0x70ffU : ~0U);
        hash = cvy_hash_bytes(hash, field->name, strlen(field->name));
        hash = cvy_hash_word(hash, (uint64_t)field->count << 32 | kind);
    }
    return hash + (form != CVY_WIRE_NOTHING && type->details ? cvy_enums_digest(type) : 0);
}

static void lay_out_wire_fields(cvy_codec *codec, cvy_wire_type *wire)
{
    const cvy_type *type = &wire->component->type;
    wire->is_verbatim = true;
    for (size_t i = 0; i < cvy_field_count(type); i++) {
        const cvy_field *field = &type->fields->items[i];
        if (!cvy_field_case(field) && wire->field_count < CVY_MOST_WIRE_FIELDS) {
            if (!cvy_codec_allocated(codec, wire->size < SIZE_MAX / 4 &&
                                                CVY_PUSH(&codec->store->context.allocator, &codec->fields,
                                                         (cvy_wire_field){.begin = field}))) {
                return;
            }
            wire->field_count++;
        }
        const size_t size = cvy_field_is_bits(field) ? sizeof(uint32_t) : cvy_field_size(field);
        wire->is_verbatim &= field->kind <= CVY_F64 && field->offset == wire->size;
        wire->size += size;
        codec->fields.items[codec->fields.count - 1].end = field + 1;
        codec->fields.items[codec->fields.count - 1].size += size;
    }
    wire->size = wire->field_count ? wire->size : cvy_described_size(type);
    wire->is_verbatim &= wire->size == cvy_described_size(type);
    if (wire->form == CVY_WIRE_FIXED && wire->field_count) {
        wire->all = (UINT64_C(1) << wire->field_count) - 1;
    }
}

static void make_room_for_value(cvy_codec *codec, const cvy_type *type)
{
    if (type->size > codec->value_size || type->alignment > codec->value_alignment) {
        const cvy_allocator *allocator = &codec->store->context.allocator;
        const size_t size = CVY_MAX(codec->value_size, type->size);
        const size_t alignment = CVY_MAX(codec->value_alignment, type->alignment);
        char *value = cvy_allocate_zeroed(allocator, size, alignment);
        cvy_codec_allocated(codec, value != NULL);
        if (value) {
            cvy_release(allocator, codec->value, codec->value_size, codec->value_alignment);
            codec->value = value;
            codec->value_size = size;
            codec->value_alignment = alignment;
        }
    }
}

static void lay_out_wire_type(cvy_codec *codec, cvy_component *component)
{
    const cvy_type *type = &component->type;
    const cvy_allocator *allocator = &codec->store->context.allocator;
    if (!cvy_type_can_be_saved(type)) {
        codec->result =
            cvy_fail(&codec->store->context, CVY_ERROR_TYPE,
                     "a parcel cannot carry %s: a type with hooks needs both a save and a load hook, "
                     "unless it is CVY_TRANSIENT",
                     type->name);
        return;
    }
    cvy_wire_type wire = {.component = component,
                          .key = type->key,
                          .form = wire_form_of(type),
                          .is_sparse = cvy_type_is_sparse(type),
                          .first_field = codec->fields.count,
                          .all = 1};
    if (wire.form == CVY_WIRE_FIXED || wire.form == CVY_WIRE_BUFFER) {
        lay_out_wire_fields(codec, &wire);
    }
    if (wire.form != CVY_WIRE_NOTHING && (wire.form != CVY_WIRE_FIXED || component->has_entities)) {
        make_room_for_value(codec, type);
    }
    const cvy_wire_type switches = {.component = component,
                                    .key = cvy_switch_key(type->key),
                                    .form = CVY_WIRE_FIXED,
                                    .is_switch = true,
                                    .size = 1,
                                    .all = 1};
    cvy_codec_allocated(codec,
                        CVY_PUSH(allocator, &codec->types, wire) &&
                            (!(type->kind & CVY_ENABLEABLE) || CVY_PUSH(allocator, &codec->types, switches)));
}

static bool listed_type_precedes(const void *a, const void *b)
{
    return (*(cvy_component *const *)a)->type.key < (*(cvy_component *const *)b)->type.key;
}

bool cvy_codec_lay_out(cvy_codec *codec)
{
    if (codec->store->types.replaced.count) { /* a type that was renamed has a new key */
        cvy_sort((void *)codec->components.items, codec->components.count, sizeof(cvy_component *),
                 listed_type_precedes);
    }
    codec->types.count = codec->fields.count = 0;
    codec->has_links = false;
    codec->layouts = 0;
    for (size_t i = 0; i < codec->components.count && !codec->result; i++) {
        cvy_component *component = codec->components.items[i];
        codec->layouts = cvy_hash_word(codec->layouts, cvy_wire_layout(component));
        if (component == codec->store->types.links) {
            codec->has_links = true;
        } else {
            lay_out_wire_type(codec, component);
        }
    }
    return !codec->result;
}

/* The most adjacent bytes of a value or item that no field covers. Fields may come in any order. */
static size_t widest_gap_between_fields(cvy_codec *codec, const cvy_type *type)
{
    const size_t size = cvy_described_size(type);
    codec->packed.count = 0;
    char *covered = cvy_wire_extend(codec, &codec->packed, size);
    if (!covered) {
        return 0;
    }
    memset(covered, 0, size);
    for (size_t i = 0; i < cvy_field_count(type); i++) {
        memset(covered + type->fields->items[i].offset, 1, cvy_field_size(&type->fields->items[i]));
    }
    size_t widest = 0;
    for (size_t at = 0, gap = 0; at < size; at++) {
        gap = covered[at] ? 0 : gap + 1;
        widest = CVY_MAX(widest, gap);
    }
    return widest;
}

/* Padding is always narrower than the type's alignment. A member as narrow as that looks the same. */
cvy_result cvy_codec_require_whole_values(cvy_codec *codec)
{
    for (size_t k = 0; k < codec->types.count && !codec->result; k++) {
        const cvy_wire_type *wire = &codec->types.items[k];
        const cvy_type *type = &wire->component->type;
        if (wire->field_count && !wire->is_verbatim &&
            widest_gap_between_fields(codec, type) >= type->alignment) {
            codec->result = cvy_fail(&codec->store->context, CVY_ERROR_TYPE,
                                     "cannot move entities in a parcel: they would lose the members of %s "
                                     "that its .fields leave out; list every member",
                                     type->name);
        }
    }
    return codec->result;
}

static void list_types_of_entities(cvy_codec *codec, const cvy_entity *entities, size_t count)
{
    cvy_store *store = codec->store;
    store->tables.reservation++; /* here it tells which tables have been met */
    for (size_t i = 0; i < count; i++) {
        cvy_table *table = cvy_table_of_entity(store, entities[i]);
        if (table && table->reservation != store->tables.reservation) {
            table->reservation = store->tables.reservation;
            table->expected = table->departing = 0;
            for (size_t k = 1; k < table->column_count; k++) {
                list_in_codec(codec, table->columns[k].component);
            }
        }
    }
    for (size_t k = 0; k < store->sparse_sets.count; k++) {
        const cvy_sparse_set *set = store->sparse_sets.items[k];
        for (size_t i = 0; set->count && i < count; i++) {
            if (cvy_sparse_place(set, entities[i]) != CVY_NO_PLACE) {
                list_in_codec(codec, set->component);
                break;
            }
        }
    }
}

bool cvy_codec_begin(cvy_codec *codec, const cvy_entity *entities, size_t count)
{
    codec->result = CVY_OK;
    codec->is_checking = false;
    if (codec->is_open) {
        codec->components.count = 0;
        list_types_of_entities(codec, entities, count);
    }
    return cvy_codec_lay_out(codec);
}

static void list_given_type(cvy_codec *codec, const cvy_type *type)
{
    cvy_component *component = NULL;
    if (!cvy_codec_outcome(codec,
                           cvy_component_register(&codec->store->types, type, CVY_USE_READ, &component))) {
        return;
    }
    if (component != codec->id && cvy_codec_ignores(codec, component)) {
        codec->result =
            cvy_fail(&codec->store->context, CVY_ERROR_TYPE, "a parcel cannot carry %s, which is %s",
                     type->name, cvy_type_is_local(type) ? "local" : "kept by the library");
    }
    list_in_codec(codec, component);
}

cvy_codec *cvy_codec_create(cvy_store *store, const cvy_types *types)
{
    if (types && types->count && !types->items) {
        cvy_fail(&store->context, CVY_ERROR_ARGUMENT, "the types for parcels have a count, but are null");
        return NULL;
    }
    cvy_codec *codec = CVY_NEW(&store->context.allocator, cvy_codec);
    if (!codec) {
        cvy_fail_memory(&store->context, "listing the types for parcels");
        return NULL;
    }
    *codec = (cvy_codec){.store = store, .is_open = !types, .value_alignment = 1};
    cvy_registry *registry = &store->types;
    if (cvy_codec_outcome(codec,
                          cvy_component_register(registry, CVY_TYPE(cvy_id), CVY_USE_READ, &codec->id))) {
        codec->result =
            cvy_component_register(registry, CVY_TYPE(cvy_stand_in), CVY_USE_READ, &codec->stand_in);
    }
    for (size_t i = 0; types && i < types->count && !codec->result; i++) {
        list_given_type(codec, types->items[i]);
    }
    if (!cvy_codec_lay_out(codec)) {
        cvy_codec_destroy(codec);
        return NULL;
    }
    return codec;
}

void cvy_codec_destroy(cvy_codec *codec)
{
    if (!codec) {
        return;
    }
    const cvy_allocator *allocator = &codec->store->context.allocator;
    CVY_FREE(allocator, &codec->components);
    CVY_FREE(allocator, &codec->types);
    CVY_FREE(allocator, &codec->fields);
    cvy_release(allocator, codec->value, codec->value_size, codec->value_alignment);
    CVY_FREE(allocator, &codec->family);
    CVY_FREE(allocator, &codec->visited);
    CVY_FREE(allocator, &codec->mentions);
    cvy_map_release(allocator, &codec->mentioned);
    CVY_FREE(allocator, &codec->runs);
    CVY_FREE(allocator, &codec->carried);
    CVY_FREE(allocator, &codec->children);
    CVY_FREE(allocator, &codec->staged);
    CVY_FREE(allocator, &codec->packed);
    CVY_DELETE(allocator, cvy_codec, codec);
}
