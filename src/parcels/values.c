/* Turns values into their form on the wire, and back. Equal values have equal bytes there: it has no padding,
 * nothing after the end of a text, and zeros for the members of a union that do not exist. */
#include "parcels/wire.h"

uint64_t cvy_wire_reference(cvy_codec *codec, cvy_entity entity, const cvy_component *holder)
{
    const uint64_t id = cvy_id_of(codec->store, entity);
    if (CVY_UNLIKELY(!cvy_id_is_sound(id)) && cvy_entity_is_whole(codec->store, entity) && !codec->result) {
        if (codec->is_checking) {
            return UINT64_MAX; /* no sender has that */
        }
        codec->result = cvy_fail(&codec->store->context, CVY_ERROR_ARGUMENT,
                                 "cannot make a parcel: a value of %s refers to " CVY_ENTITY_FORMAT
                                 ", which has no id; add cvy_id to it",
                                 holder->type.name, CVY_ENTITY_PARTS(entity));
    }
    return id;
}

static size_t wire_size_of_field(const cvy_field *field)
{
    return cvy_field_is_bits(field) ? sizeof(uint32_t) : cvy_field_size(field);
}

static void pack_declared_field(cvy_codec *codec, const cvy_wire_type *type, const cvy_field *field,
                                const char *item, char *to)
{
    const size_t size = wire_size_of_field(field);
    const char *from = item + field->offset;
    const uint32_t base = cvy_field_base(field);
    if (!cvy_field_exists(field, item)) {
        memset(to, 0, size);
    } else if (base == CVY_ENTITY) {
        for (size_t at = 0; at < size; at += sizeof(cvy_entity)) {
            uint64_t word = 0;
            memcpy(&word, from + at, sizeof word);
            word = cvy_wire_reference(codec, word, type->component);
            memcpy(to + at, &word, sizeof word);
        }
    } else if (base == CVY_CHAR) {
        const size_t length = strnlen(from, size);
        memcpy(to, from, length);
        memset(to + length, 0, size - length);
    } else if (cvy_field_is_bits(field)) {
        const uint32_t bits = (uint32_t)cvy_field_read(field, item, 0);
        memcpy(to, &bits, sizeof bits);
    } else {
        cvy_bytes_move(to, from, size);
    }
}

static void unpack_declared_field(const cvy_field *field, const char *from, char *item,
                                  cvy_entity (*map)(void *argument, uint64_t id), void *argument)
{
    const size_t size = wire_size_of_field(field);
    char *to = item + field->offset;
    const uint32_t base = cvy_field_base(field);
    if (base == CVY_ENTITY) {
        for (size_t at = 0; at < size; at += sizeof(cvy_entity)) {
            uint64_t word = 0;
            memcpy(&word, from + at, sizeof word);
            word = word ? map(argument, word) : 0;
            memcpy(to + at, &word, sizeof word);
        }
    } else if (base == CVY_BOOL) {
        for (size_t at = 0; at < size; at++) {
            to[at] = (char)(from[at] != 0);
        }
    } else if (cvy_field_is_bits(field)) {
        uint32_t bits = 0;
        memcpy(&bits, from, sizeof bits);
        cvy_field_store(field, item, 0, bits);
    } else {
        cvy_bytes_move(to, from, size);
    }
}

/* A buffer's mask says nothing of its fields, and an item always has them all. */
static uint64_t fields_in_mask(const cvy_wire_type *type, uint64_t mask)
{
    return type->form == CVY_WIRE_BUFFER ? (UINT64_C(1) << type->field_count) - 1 : mask;
}

size_t cvy_wire_size(const cvy_codec *codec, const cvy_wire_type *type, uint64_t mask)
{
    if (mask == type->all) {
        return type->size;
    }
    size_t size = 0;
    for (; mask; mask &= mask - 1) {
        size += codec->fields.items[type->first_field + cvy_lowest_bit(mask)].size;
    }
    return size;
}

static void pack_wire_item(cvy_codec *codec, const cvy_wire_type *type, uint64_t mask, const char *item,
                           char *to)
{
    if (type->is_switch || (type->is_verbatim && mask == type->all)) {
        cvy_bytes_move(to, item, type->size);
        return;
    }
    for (mask = fields_in_mask(type, mask); mask; mask &= mask - 1) {
        const cvy_wire_field *wire = &codec->fields.items[type->first_field + cvy_lowest_bit(mask)];
        for (const cvy_field *field = wire->begin; field < wire->end; to += wire_size_of_field(field++)) {
            pack_declared_field(codec, type, field, item, to);
        }
    }
}

void cvy_wire_unpack(const cvy_codec *codec, const cvy_wire_type *type, uint64_t mask, const char *from,
                     char *item, cvy_entity (*map)(void *argument, uint64_t id), void *argument)
{
    if (type->is_verbatim && mask == type->all) {
        cvy_bytes_move(item, from, type->size);
        return;
    }
    if (type->is_switch) {
        *item = (char)(*from != 0);
        return;
    }
    for (mask = fields_in_mask(type, mask); mask; mask &= mask - 1) {
        const cvy_wire_field *wire = &codec->fields.items[type->first_field + cvy_lowest_bit(mask)];
        for (const cvy_field *field = wire->begin; field < wire->end; from += wire_size_of_field(field++)) {
            if (cvy_field_exists(field, item)) {
                unpack_declared_field(field, from, item, map, argument);
            }
        }
    }
}

typedef struct hooked_value {
    cvy_codec *codec;
    const cvy_component *component;
} hooked_value;

static uint64_t reference_in_hooked_value(void *argument, cvy_entity entity)
{
    const hooked_value *self = argument;
    return cvy_wire_reference(self->codec, entity, self->component);
}

/* The hook gets a shallow copy whose entity fields hold ids. */
static void put_saved_form(cvy_codec *codec, const cvy_component *component, const void *value,
                           cvy_parcel_bytes *out)
{
    const cvy_type *type = &component->type;
    cvy_context *context = &codec->store->context;
    if (component->has_entities) {
        value = memcpy(codec->value, value, type->size);
        cvy_values_map_entities(type, codec->value, 1, reference_in_hooked_value,
                                &(hooked_value){codec, component});
    }
    const unsigned gate = cvy_gate_shut_for_hooks(context);
    const size_t size = cvy_value_save(context, type, value, NULL, 0, &codec->result);
    cvy_wire_put_number(codec, out, size);
    char *to = size ? cvy_wire_extend(codec, out, size) : NULL;
    if (to && cvy_value_save(context, type, value, to, size, &codec->result) != size && !codec->result) {
        codec->result =
            cvy_fail(context, CVY_ERROR_TYPE,
                     "cannot make a parcel: the save hook of %s gave two sizes for one value", type->name);
    }
    cvy_gate_swap(context, gate);
}

void cvy_wire_put_value(cvy_codec *codec, const cvy_wire_type *type, const void *value, uint64_t mask,
                        cvy_parcel_bytes *out)
{
    if (type->form == CVY_WIRE_FIXED) {
        char *to = cvy_wire_extend(codec, out, cvy_wire_size(codec, type, mask));
        if (to) {
            pack_wire_item(codec, type, mask, value, to);
        }
    } else if (type->form == CVY_WIRE_BUFFER) {
        const cvy_type *declared = &type->component->type;
        const size_t count = ((const cvy_buffer *)value)->count;
        const char *items = cvy_buffer_items(declared, value);
        cvy_wire_put_number(codec, out, count);
        char *to = count ? cvy_wire_extend(codec, out, (uint64_t)count * type->size) : NULL;
        for (size_t i = 0; to && i < count; i++) {
            pack_wire_item(codec, type, mask, items + i * declared->item_size, to + i * type->size);
        }
    } else if (type->form == CVY_WIRE_HOOK) {
        put_saved_form(codec, type->component, value, out);
    }
}
