/* Walks the nested structs of a descriptor, and answers questions about its enums and defaults. */
#include "types/details.h"

#include "base/hash.h"

#include <stdio.h>

typedef struct field_walk {
    bool (*visit)(void *context, const cvy_flat_field *flat);
    void *context;
    cvy_member_step steps[CVY_MAX_STRUCT_DEPTH + 1];
    char name[CVY_MAX_NAME + 1];
} field_walk;

/* Writes one step of a name at `length`. Returns the new length, or zero if that is too long. */
static size_t spell_step(char *name, size_t length, const char *member, uint32_t element)
{
    const size_t room = CVY_MAX_NAME + 1 - length;
    const char *dot = length ? "." : "";
    const int size = element ? snprintf(name + length, room, "%s%s[%u]", dot, member, (unsigned)element - 1)
                             : snprintf(name + length, room, "%s%s", dot, member);
    return size > 0 && (size_t)size < room ? length + (size_t)size : 0;
}

const cvy_constants *cvy_constants_of(const cvy_type *type, const char *field)
{
    const cvy_details details = cvy_details_of(type);
    for (size_t i = 0; i < details.count; i++) {
        if (details.items[i].constants && strcmp(details.items[i].member, field) == 0) {
            return details.items[i].constants;
        }
    }
    return NULL;
}

const char *cvy_constant_name(const cvy_constants *constants, uint64_t value)
{
    for (size_t i = 0; constants && i < constants->count; i++) {
        if ((uint64_t)constants->items[i].value == value) {
            return constants->items[i].name;
        }
    }
    return NULL;
}

static bool walk_struct(field_walk *self, const cvy_type *type, size_t depth, size_t length, uint32_t offset)
{
    cvy_member_step *step = &self->steps[depth];
    for (size_t i = 0; i < cvy_field_count(type); i++) {
        cvy_flat_field flat = {type->fields->items[i], NULL, self->steps};
        *step = (cvy_member_step){NULL, type, flat.field.name, 0};
        flat.constants = cvy_constants_of(type, step->member);
        flat.field.name = self->name;
        flat.field.offset += offset;
        if (!spell_step(self->name, length, step->member, 0) || !self->visit(self->context, &flat)) {
            return false;
        }
    }
    const cvy_details details = cvy_details_of(type);
    for (size_t i = 0; i < details.count; i++) {
        const cvy_detail *detail = &details.items[i];
        for (uint32_t k = 0; detail->nested && k < detail->count; k++) {
            *step = (cvy_member_step){step + 1, type, detail->member, detail->count > 1 ? k + 1 : 0};
            const size_t longer = spell_step(self->name, length, step->member, step->element);
            if (!longer || !walk_struct(self, detail->nested, depth + 1, longer,
                                        offset + detail->offset + k * detail->nested->size)) {
                return false;
            }
        }
    }
    return true;
}

bool cvy_each_flat_field(const cvy_type *type, bool (*visit)(void *context, const cvy_flat_field *flat),
                         void *context)
{
    field_walk self = {.visit = visit, .context = context};
    return walk_struct(&self, type, 0, 0, 0);
}

typedef struct name_walk {
    bool (*visit)(void *context, const char *name);
    void *context;
    char name[CVY_MAX_NAME + 1];
} name_walk;

/* Each step may have had its present name or any former one. */
static bool walk_names(name_walk *self, const cvy_member_step *step, size_t length, bool is_former)
{
    if (!step) {
        return !is_former || self->visit(self->context, self->name);
    }
    size_t longer = spell_step(self->name, length, step->member, step->element);
    bool goes_on = longer && walk_names(self, step->inner, longer, is_former);
    const cvy_details details = cvy_details_of(step->owner);
    for (size_t i = 0; goes_on && i < details.count; i++) {
        const cvy_detail *detail = &details.items[i];
        if (detail->former_name && strcmp(detail->member, step->member) == 0) {
            longer = spell_step(self->name, length, detail->former_name, step->element);
            goes_on = longer && walk_names(self, step->inner, longer, true);
        }
    }
    return goes_on;
}

bool cvy_each_former_name(const cvy_flat_field *flat, bool (*visit)(void *context, const char *name),
                          void *context)
{
    name_walk self = {.visit = visit, .context = context};
    return walk_names(&self, flat->path, 0, false);
}

bool cvy_type_has_defaults(const cvy_type *type)
{
    const cvy_details details = cvy_details_of(type);
    for (size_t i = 0; i < details.count; i++) {
        if (details.items[i].nested && cvy_type_has_defaults(details.items[i].nested)) {
            return true;
        }
    }
    return CVY_LATER_MEMBER(type, defaults) != NULL;
}

void cvy_defaults_write(const cvy_type *type, char *item)
{
    const void *defaults = CVY_LATER_MEMBER(type, defaults);
    if (defaults) {
        memcpy(item, defaults, cvy_described_size(type));
        return;
    }
    const cvy_details details = cvy_details_of(type);
    for (size_t i = 0; i < details.count; i++) {
        const cvy_detail *detail = &details.items[i];
        for (size_t k = 0; detail->nested && k < detail->count; k++) {
            cvy_defaults_write(detail->nested, item + detail->offset + k * detail->nested->size);
        }
    }
}

/* The byte that cvy_defaults_write would leave at an offset. */
static char default_byte(const cvy_type *type, size_t offset)
{
    const char *defaults = CVY_LATER_MEMBER(type, defaults);
    const cvy_details details = cvy_details_of(type);
    for (size_t i = 0; !defaults && i < details.count; i++) {
        const cvy_detail *detail = &details.items[i];
        if (detail->nested && offset - detail->offset < (size_t)detail->count * detail->nested->size) {
            return default_byte(detail->nested, (offset - detail->offset) % detail->nested->size);
        }
    }
    return (char)(defaults ? defaults[offset] : 0);
}

bool cvy_defaults_agree(const cvy_type *flat, const cvy_type *type)
{
    const char *ours = CVY_LATER_MEMBER(flat, defaults);
    if (!ours || !cvy_type_has_defaults(type)) {
        return true;
    }
    if (!cvy_field_count(flat)) {
        const void *theirs = CVY_LATER_MEMBER(type, defaults);
        return !theirs || memcmp(ours, theirs, cvy_described_size(flat)) == 0;
    }
    for (size_t i = 0; i < cvy_field_count(flat); i++) {
        const cvy_field *field = &flat->fields->items[i];
        for (size_t at = field->offset; at < field->offset + cvy_field_size(field); at++) {
            if (ours[at] != default_byte(type, at)) {
                return false;
            }
        }
    }
    return true;
}

static bool digest_field(void *digest, const cvy_flat_field *flat)
{
    const cvy_field *field = &flat->field;
    const uint32_t numbers[] = {field->kind, field->offset, field->count, field->reserved};
    const uint64_t named = cvy_hash_bytes(*(uint64_t *)digest, field->name, strlen(field->name));
    *(uint64_t *)digest = cvy_hash_bytes(named, numbers, sizeof numbers);
    return true;
}

uint64_t cvy_fields_digest(const cvy_type *type)
{
    uint64_t digest = 0;
    cvy_each_flat_field(type, digest_field, &digest);
    return digest;
}

static bool digest_enum(void *digest, const cvy_flat_field *flat)
{
    for (size_t i = 0; flat->constants && i < flat->constants->count; i++) {
        const cvy_constant *constant = &flat->constants->items[i];
        const uint64_t seed = cvy_hash_word(cvy_type_key(flat->field.name), (uint64_t)constant->value);
        *(uint64_t *)digest += cvy_hash_bytes(seed, constant->name, strlen(constant->name));
    }
    return true;
}

uint64_t cvy_enums_digest(const cvy_type *type)
{
    uint64_t digest = 0;
    cvy_each_flat_field(type, digest_enum, &digest);
    return digest;
}
