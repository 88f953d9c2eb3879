/* Writes and reads a type's description. Its rules, and then its version and enums, follow the fields only
 * where there are any, so other types are written as release 1.0 wrote them. */
#include "state/save/describe.h"

/* The first detail that has the same constants, which is this one unless an array of structs repeats them. */
static const cvy_detail *first_with_constants(const cvy_details *details, const cvy_detail *detail)
{
    const cvy_detail *first = details->items;
    while (first->constants != detail->constants) {
        first++;
    }
    return first;
}

static void encode_enum(cvy_encoder *encoder, const cvy_type *type, const cvy_detail *detail)
{
    const cvy_detail *first = first_with_constants(type->details, detail);
    cvy_encode_u32(encoder, (uint32_t)(cvy_field_named(type, detail->member) - type->fields->items));
    cvy_encode_u32(encoder, (uint32_t)(cvy_field_named(type, first->member) - type->fields->items));
    if (first == detail) {
        cvy_encode_u32(encoder, (uint32_t)detail->constants->count);
        for (size_t i = 0; i < detail->constants->count; i++) {
            cvy_encode_name(encoder, detail->constants->items[i].name);
            cvy_encode_u64(encoder, (uint64_t)detail->constants->items[i].value);
        }
    }
}

void cvy_encode_description(cvy_encoder *encoder, const cvy_component *component)
{
    const cvy_type *type = &component->type;
    cvy_encode_name(encoder, type->name);
    const uint32_t numbers[] = {type->kind,
                                type->size,
                                type->alignment,
                                type->item_size,
                                type->inline_capacity,
                                cvy_type_has_hooks(type),
                                (uint32_t)component->fields.count};
    cvy_encode_bytes(encoder, numbers, sizeof numbers);
    for (size_t i = 0; i < component->fields.count; i++) {
        const cvy_field *field = &component->fields.items[i];
        cvy_encode_name(encoder, field->name);
        cvy_encode_u32(encoder, field->kind);
        cvy_encode_u32(encoder, field->offset);
        cvy_encode_u32(encoder, field->count);
    }
    const cvy_details details = cvy_details_of(type);
    uint32_t enums = 0;
    for (size_t i = 0; i < details.count; i++) {
        enums += details.items[i].constants != NULL;
    }
    const bool has_more = enums || type->version;
    for (size_t i = 0; (component->has_relations || has_more) && i < component->fields.count; i++) {
        cvy_encode_u32(encoder, component->fields.items[i].reserved);
    }
    if (has_more) {
        cvy_encode_bytes(encoder, CVY_MORE_OF_TYPE, CVY_TAG_SIZE);
        cvy_encode_u64(encoder, type->version);
        cvy_encode_u32(encoder, enums);
    }
    for (size_t i = 0; i < details.count; i++) {
        if (details.items[i].constants) {
            encode_enum(encoder, type, &details.items[i]);
        }
    }
}

/* A descriptor that is being read, with the memory that it points to. */
typedef struct description_reader {
    cvy_decoder *decoder;
    const cvy_allocator *allocator;
    CVY_VECTOR(char *) names;
    CVY_VECTOR(cvy_field) fields;
    CVY_VECTOR(cvy_detail) details;
    CVY_VECTOR(cvy_constants) enums; /* by field */
} description_reader;

static const char *read_kept_name(description_reader *self)
{
    char name[CVY_MAX_NAME + 1];
    cvy_decode_name(self->decoder, name);
    char *copy = CVY_RESERVE(self->allocator, &self->names, self->names.count + 1)
                     ? cvy_text_copy(self->allocator, name)
                     : NULL;
    if (copy) {
        self->names.items[self->names.count++] = copy;
    }
    cvy_decode_allocated(self->decoder, copy);
    return copy;
}

static void read_described_fields(description_reader *self)
{
    cvy_decoder *decoder = self->decoder;
    const uint32_t count = cvy_decode_u32(decoder);
    if (!cvy_decode_require(decoder, count <= CVY_MAX_FIELDS, "has too many fields") ||
        !cvy_decode_fits(decoder, count, 4 * sizeof(uint32_t)) ||
        !cvy_decode_allocated(decoder, CVY_EXTEND(self->allocator, &self->fields, count))) {
        return;
    }
    for (size_t i = 0; i < count && !decoder->result; i++) {
        cvy_field *field = &self->fields.items[i];
        field->name = read_kept_name(self);
        field->kind = cvy_decode_u32(decoder);
        field->offset = cvy_decode_u32(decoder);
        field->count = cvy_decode_u32(decoder);
    }
    const bool has_rules =
        !decoder->result && (size_t)(decoder->end - decoder->at) >= count * sizeof(uint32_t);
    for (size_t i = 0; has_rules && i < count; i++) {
        self->fields.items[i].reserved = cvy_decode_u32(decoder);
    }
}

static void read_constants(description_reader *self, cvy_constants *constants)
{
    cvy_decoder *decoder = self->decoder;
    const uint32_t count = cvy_decode_u32(decoder);
    if (!cvy_decode_require(decoder, count && count <= CVY_MAX_CONSTANTS, "has an impossible enum") ||
        !cvy_decode_fits(decoder, count, sizeof(uint32_t) + sizeof(uint64_t))) {
        return;
    }
    cvy_constant *items = cvy_allocate_zeroed(self->allocator, count * sizeof *items, _Alignof(cvy_constant));
    cvy_decode_allocated(decoder, items);
    *constants = (cvy_constants){items, items ? count : 0};
    for (size_t i = 0; items && i < count && !decoder->result; i++) {
        items[i].name = read_kept_name(self);
        items[i].value = (int64_t)cvy_decode_u64(decoder);
    }
}

static void read_enums(description_reader *self)
{
    cvy_decoder *decoder = self->decoder;
    cvy_decode_allocated(decoder, CVY_EXTEND(self->allocator, &self->enums, self->fields.count));
    for (size_t left = cvy_decode_u32(decoder), next = 0; left && !decoder->result; left--) {
        const size_t field = cvy_decode_u32(decoder), first = cvy_decode_u32(decoder);
        if (cvy_decode_require(decoder, next <= field && field < self->enums.count && first <= field,
                               "has an enum for no field")) {
            if (first == field) {
                read_constants(self, &self->enums.items[field]);
            }
            const cvy_detail detail = {self->fields.items[field].name,
                                       .constants = &self->enums.items[first]};
            cvy_decode_allocated(decoder, CVY_PUSH(self->allocator, &self->details, detail));
            next = field + 1;
        }
    }
}

static void release_description_reader(description_reader *self)
{
    for (size_t i = 0; i < self->names.count; i++) {
        cvy_text_release(self->allocator, self->names.items[i]);
    }
    for (size_t i = 0; i < self->enums.count; i++) {
        cvy_release(self->allocator, (void *)self->enums.items[i].items,
                    self->enums.items[i].count * sizeof(cvy_constant), _Alignof(cvy_constant));
    }
    CVY_FREE(self->allocator, &self->names);
    CVY_FREE(self->allocator, &self->fields);
    CVY_FREE(self->allocator, &self->details);
    CVY_FREE(self->allocator, &self->enums);
}

cvy_component *cvy_decode_description(cvy_decoder *decoder, bool *had_hooks)
{
    description_reader self = {.decoder = decoder, .allocator = &decoder->store.context.allocator};
    cvy_type type = {.descriptor_size = sizeof type, .name = read_kept_name(&self)};
    type.kind = cvy_decode_u32(decoder);
    type.size = cvy_decode_u32(decoder);
    type.alignment = cvy_decode_u32(decoder);
    type.item_size = cvy_decode_u32(decoder);
    type.inline_capacity = cvy_decode_u32(decoder);
    *had_hooks = cvy_decode_flag(decoder);
    read_described_fields(&self);
    if (!decoder->result && decoder->end - decoder->at >= CVY_TAG_SIZE &&
        memcmp(cvy_decode_bytes(decoder, 1, CVY_TAG_SIZE), CVY_MORE_OF_TYPE, CVY_TAG_SIZE) == 0) {
        type.version = cvy_decode_u64(decoder);
        read_enums(&self);
    }
    const cvy_fields fields = {self.fields.items, self.fields.count};
    const cvy_details details = {self.details.items, self.details.count};
    type.fields = fields.count ? &fields : NULL;
    type.details = details.count ? &details : NULL;
    cvy_result code = CVY_OK;
    const char *fault = decoder->result ? NULL : cvy_type_fault(&type, &code);
    if (fault) {
        decoder->result = cvy_fail(&decoder->store.context, CVY_ERROR_FORMAT, "it is corrupt: type %s %s",
                                   type.name, fault);
    }
    cvy_component *was = decoder->result ? NULL : cvy_component_create(self.allocator, &type);
    cvy_decode_allocated(decoder, was);
    release_description_reader(&self);
    return was;
}
