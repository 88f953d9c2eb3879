/* Copies a descriptor's enums, former names and defaults. */
#include "types/notes.h"

#include "base/array.h"
#include "base/map.h"

typedef struct note_block {
    void *memory;
    size_t size, alignment;
} note_block;

struct cvy_notes {
    cvy_notes *older;
    CVY_VECTOR(note_block) blocks; /* all the texts, constants and defaults */
    CVY_VECTOR(cvy_detail) list;
    cvy_details details;
    cvy_names former_names;
};

typedef struct note_copier {
    const cvy_allocator *allocator;
    cvy_notes *notes;
    const cvy_field *field; /* the world's copy of the one that is being visited */
    cvy_map enums;          /* the copies, by the originals' addresses: an array of structs shares one */
} note_copier;

static bool count_note(void *count, const char *name)
{
    (void)name;
    ++*(size_t *)count;
    return true;
}

static bool count_notes_of_field(void *count, const cvy_flat_field *flat)
{
    *(size_t *)count += flat->constants != NULL;
    return cvy_each_former_name(flat, count_note, count);
}

bool cvy_notes_add_to(const cvy_type *type, const cvy_type *flat)
{
    const cvy_names *former_names = CVY_LATER_MEMBER(type, former_names);
    size_t count = 0;
    if (CVY_LATER_MEMBER(type, details)) {
        cvy_each_flat_field(type, count_notes_of_field, &count);
    }
    return count > cvy_details_of(flat).count || (!flat->defaults && cvy_type_has_defaults(type)) ||
           (former_names && former_names->count && !flat->former_names);
}

static void *keep_note(note_copier *self, const void *bytes, size_t size, size_t alignment)
{
    cvy_notes *notes = self->notes;
    void *memory = CVY_RESERVE(self->allocator, &notes->blocks, notes->blocks.count + 1)
                       ? cvy_allocate_zeroed(self->allocator, size, alignment)
                       : NULL;
    if (memory) {
        notes->blocks.items[notes->blocks.count++] = (note_block){memory, size, alignment};
    }
    return memory && bytes ? memcpy(memory, bytes, size) : memory;
}

static const char *keep_text(note_copier *self, const char *text)
{
    return keep_note(self, text, strlen(text) + 1, 1);
}

static const cvy_constants *keep_constants(note_copier *self, const cvy_constants *constants)
{
    cvy_constants *copy = cvy_map_find(&self->enums, (uintptr_t)constants);
    if (copy) {
        return copy;
    }
    cvy_constant *items =
        keep_note(self, constants->items, constants->count * sizeof *items, _Alignof(cvy_constant));
    for (size_t i = 0; items && i < constants->count; i++) {
        items[i].name = keep_text(self, items[i].name);
        items = items[i].name ? items : NULL;
    }
    if (items && cvy_map_reserve(self->allocator, &self->enums, 1)) {
        copy =
            keep_note(self, &(cvy_constants){items, constants->count}, sizeof *copy, _Alignof(cvy_constants));
    }
    if (copy) {
        cvy_map_insert(&self->enums, (uintptr_t)constants, copy);
    }
    return copy;
}

static bool keep_former_name(void *context, const char *name)
{
    note_copier *self = context;
    const cvy_detail detail = {.member = self->field->name, .former_name = keep_text(self, name)};
    return detail.former_name && CVY_PUSH(self->allocator, &self->notes->list, detail);
}

static bool keep_notes_of_field(void *context, const cvy_flat_field *flat)
{
    note_copier *self = context;
    const cvy_detail detail = {.member = self->field->name,
                               .constants = flat->constants ? keep_constants(self, flat->constants) : NULL};
    const bool kept =
        (!flat->constants || (detail.constants && CVY_PUSH(self->allocator, &self->notes->list, detail))) &&
        cvy_each_former_name(flat, keep_former_name, self);
    self->field++;
    return kept;
}

static bool keep_former_type_names(note_copier *self, const cvy_names *names)
{
    if (!names || !names->count) {
        return true;
    }
    const char **items = keep_note(self, NULL, names->count * sizeof *items, _Alignof(const char *));
    for (size_t i = 0; items && i < names->count; i++) {
        items[i] = keep_text(self, names->items[i]);
        items = items[i] ? items : NULL;
    }
    self->notes->former_names = (cvy_names){items, names->count};
    return items != NULL;
}

cvy_notes *cvy_notes_create(const cvy_allocator *allocator, const cvy_type *type, cvy_type *flat,
                            cvy_notes *older)
{
    cvy_notes *notes = CVY_NEW(allocator, cvy_notes);
    note_copier self = {allocator, notes, flat->fields ? flat->fields->items : NULL, {0}};
    const bool has_defaults = cvy_type_has_defaults(type);
    char *defaults =
        notes && has_defaults ? keep_note(&self, NULL, cvy_described_size(type), flat->alignment) : NULL;
    const bool kept = notes && (defaults || !has_defaults) &&
                      keep_former_type_names(&self, CVY_LATER_MEMBER(type, former_names)) &&
                      (!self.field || cvy_each_flat_field(type, keep_notes_of_field, &self));
    cvy_map_release(allocator, &self.enums);
    if (!kept) {
        cvy_notes_destroy(allocator, notes);
        return NULL;
    }
    if (defaults) {
        cvy_defaults_write(type, defaults);
        flat->defaults = defaults;
    }
    notes->older = older;
    notes->details = (cvy_details){notes->list.items, notes->list.count};
    flat->details = notes->details.count > cvy_details_of(flat).count ? &notes->details : flat->details;
    flat->former_names = notes->former_names.count ? &notes->former_names : flat->former_names;
    return notes;
}

void cvy_notes_destroy(const cvy_allocator *allocator, cvy_notes *notes)
{
    while (notes) {
        for (size_t i = 0; i < notes->blocks.count; i++) {
            const note_block *block = &notes->blocks.items[i];
            cvy_release(allocator, block->memory, block->size, block->alignment);
        }
        CVY_FREE(allocator, &notes->blocks);
        CVY_FREE(allocator, &notes->list);
        cvy_notes *older = notes->older;
        CVY_DELETE(allocator, cvy_notes, notes);
        notes = older;
    }
}
