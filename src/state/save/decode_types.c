/* Matches each type that a file describes with the program's type of that name, and plans how values get from
 * the one layout to the other. */
#include "state/save/decoder.h"

#include <string.h>

/* A type as the file describes it. It has no hooks, whatever the saved one had. */
typedef struct type_description {
    cvy_type type;
    cvy_encoding encoding;
    bool had_hooks;
    cvy_fields fields;
    CVY_VECTOR(cvy_field) field_list;
    char name[CVY_MAX_NAME + 1];
} type_description;

void cvy_decode_list_types(cvy_decoder *decoder, const cvy_types *types)
{
    if (types && types->count && !types->items) {
        decoder->result = cvy_fail(&decoder->store.context, CVY_ERROR_ARGUMENT, "the list of types is null");
        return;
    }
    for (size_t i = 0; types && i < types->count; i++) {
        const cvy_type *type = types->items[i];
        cvy_result code = CVY_OK;
        if (!type || cvy_type_fault(type, &code)) {
            decoder->result = cvy_fail_type(&decoder->store.context, NULL, type);
            return;
        }
        const cvy_type *earlier = cvy_map_find(&decoder->listed, cvy_key_of(type));
        const cvy_component first = {.type = cvy_type_read(earlier ? earlier : type)};
        cvy_component *known = cvy_component_find(&decoder->target->types, cvy_key_of(type));
        if (cvy_type_conflict(known ? &known->type : &first.type, type)) {
            decoder->result = cvy_fail_type(&decoder->store.context, known ? known : &first, type);
            return;
        }
        if (!cvy_decode_allocated(decoder,
                                  cvy_map_reserve(&decoder->store.context.allocator, &decoder->listed, 1))) {
            return;
        }
        if (known) {
            cvy_component_take_hooks(known, type, CVY_USE_WRITE);
        } else if (!earlier) {
            cvy_map_insert(&decoder->listed, cvy_key_of(type), (void *)type);
        }
    }
}

static void read_described_fields(cvy_decoder *decoder, type_description *self)
{
    const cvy_allocator *allocator = &decoder->store.context.allocator;
    uint32_t count = cvy_decode_u32(decoder);
    if (!cvy_decode_require(decoder, count <= CVY_MAX_FIELDS, "has too many fields") ||
        !cvy_decode_fits(decoder, count, 4 * sizeof(uint32_t)) ||
        !cvy_decode_allocated(decoder, CVY_RESERVE(allocator, &self->field_list, count))) {
        return;
    }
    while (self->field_list.count < count && !decoder->result) {
        char name[CVY_MAX_NAME + 1];
        cvy_decode_name(decoder, name);
        cvy_field field = {.name = cvy_text_copy(allocator, name)};
        cvy_decode_allocated(decoder, field.name);
        field.kind = cvy_decode_u32(decoder);
        field.offset = cvy_decode_u32(decoder);
        field.count = cvy_decode_u32(decoder);
        self->field_list.items[self->field_list.count++] = field;
    }
    self->fields = (cvy_fields){self->field_list.items, self->field_list.count};
    self->type.fields = count ? &self->fields : NULL;
}

static bool read_description(cvy_decoder *decoder, type_description *self)
{
    cvy_type *type = &self->type;
    cvy_decode_name(decoder, self->name);
    type->name = self->name;
    type->key = cvy_type_key(self->name);
    type->kind = cvy_decode_u32(decoder);
    type->size = cvy_decode_u32(decoder);
    type->alignment = cvy_decode_u32(decoder);
    type->item_size = cvy_decode_u32(decoder);
    type->inline_capacity = cvy_decode_u32(decoder);
    self->had_hooks = cvy_decode_flag(decoder);
    read_described_fields(decoder, self);
    self->encoding =
        self->had_hooks && !(type->kind & CVY_TRANSIENT) ? CVY_ENCODING_HOOK : cvy_encoding_of(type);
    cvy_result code = CVY_OK;
    const char *fault = decoder->result ? NULL : cvy_type_fault(type, &code);
    if (fault) {
        decoder->result = cvy_fail(&decoder->store.context, CVY_ERROR_FORMAT, "it is corrupt: type %s %s",
                                   type->name, fault);
    }
    /* A name can be forged whose column would be taken for the switches of another type. */
    uint64_t twin = cvy_switch_key(type->key);
    bool clashes = !type->key || !twin || cvy_map_find(&decoder->types, twin) ||
                   cvy_component_find(&decoder->target->types, twin);
    return cvy_decode_require(decoder, !clashes && !cvy_map_find(&decoder->types, type->key),
                              "has a type whose key is taken");
}

/* Null, or why the file's values cannot become the program's, to follow "type NAME". */
static const char *description_mismatch(const type_description *self, const cvy_type *ours)
{
    const cvy_type *theirs = &self->type;
    if (strcmp(ours->name, theirs->name) != 0) {
        return "has the hash of another name";
    }
    if (ours->kind != theirs->kind || !ours->size != !theirs->size ||
        !ours->item_size != !theirs->item_size) {
        return "was saved as another kind";
    }
    if (self->encoding == CVY_ENCODING_TRANSIENT) {
        return NULL;
    }
    if (self->had_hooks != cvy_type_has_hooks(ours)) {
        return self->had_hooks ? "was saved with hooks, and has none now: list it in the load, with its hooks"
                               : "was saved without hooks, and has some now";
    }
    if (self->had_hooks) {
        return NULL;
    }
    if (self->encoding != cvy_encoding_of(ours)) {
        return "describes its fields in only one of the file and the program";
    }
    bool same_layout = ours->size == theirs->size && (!ours->size || ours->alignment == theirs->alignment) &&
                       ours->item_size == theirs->item_size &&
                       ours->inline_capacity == theirs->inline_capacity;
    return same_layout || self->encoding == CVY_ENCODING_FIELDS
               ? NULL
               : "was saved with another size or alignment, and describes no fields";
}

static void add_saved_span(cvy_decoder *decoder, cvy_saved_spans *spans, size_t from, size_t to, size_t size)
{
    const cvy_saved_span span = {(uint32_t)from, (uint32_t)to, (uint32_t)size};
    cvy_decode_allocated(decoder, !size || CVY_PUSH(&decoder->store.context.allocator, spans, span));
}

static bool saved_field_precedes(const void *a, const void *b)
{
    return ((const cvy_field *)a)->offset < ((const cvy_field *)b)->offset;
}

static const cvy_field *field_named(const cvy_fields *fields, const char *name)
{
    for (size_t i = 0; i < fields->count; i++) {
        if (strcmp(fields->items[i].name, name) == 0) {
            return &fields->items[i];
        }
    }
    return NULL;
}

static void plan_field(cvy_decoder *decoder, cvy_saved_type *saved, const cvy_field *theirs,
                       const cvy_field *ours)
{
    if (!cvy_fields_are_alike(ours, theirs)) {
        decoder->result = cvy_fail(&decoder->store.context, CVY_ERROR_TYPE,
                                   "field %s of type %s was saved with another kind or count", ours->name,
                                   saved->component->type.name);
    } else if (cvy_field_is_bits(ours) || cvy_field_case(ours)) {
        const cvy_field *selector = cvy_field_selector(theirs);
        cvy_saved_field field = {*theirs, selector ? *selector : (cvy_field){0}, ours};
        field.theirs.name = field.selector.name = NULL;
        cvy_decode_allocated(decoder,
                             CVY_PUSH(&decoder->store.context.allocator, &saved->special_fields, field));
    } else {
        add_saved_span(decoder, &saved->spans, theirs->offset, ours->offset, cvy_field_size(ours));
    }
}

/* Lists the saved bytes that no field covers. This reorders the fields, which parts them from their
 * selectors. */
static void plan_gaps(cvy_decoder *decoder, cvy_saved_type *saved, type_description *self)
{
    size_t covered = 0;
    cvy_sort(self->field_list.items, self->field_list.count, sizeof(cvy_field), saved_field_precedes);
    for (size_t i = 0; i < self->fields.count; i++) {
        const cvy_field *field = &self->fields.items[i];
        add_saved_span(decoder, &saved->gaps, covered, 0, CVY_MAX(field->offset, covered) - covered);
        covered = CVY_MAX(covered, field->offset + cvy_field_size(field));
    }
    add_saved_span(decoder, &saved->gaps, covered, 0, saved->item_bytes - covered);
}

/* Plans field by field. False, with no plan, if the layout has not changed. */
static bool plan_migration(cvy_decoder *decoder, cvy_saved_type *saved, type_description *self)
{
    const cvy_component *component = saved->component;
    bool changed = component->fields.count != self->fields.count ||
                   cvy_described_size(&component->type) != saved->item_bytes;
    for (size_t i = 0; i < self->fields.count && !decoder->result; i++) {
        const cvy_field *theirs = &self->fields.items[i];
        const cvy_field *ours = field_named(&component->fields, theirs->name);
        if (ours) {
            plan_field(decoder, saved, theirs, ours);
        }
        changed |= !ours || ours->offset != theirs->offset || ours->kind != theirs->kind;
    }
    if (changed) {
        plan_gaps(decoder, saved, self);
    } else {
        saved->spans.count = saved->special_fields.count = 0;
    }
    return changed;
}

static void plan_values(cvy_decoder *decoder, cvy_saved_type *saved, type_description *self)
{
    saved->item_bytes = cvy_described_size(&self->type);
    if (self->encoding == CVY_ENCODING_BYTES ||
        (self->encoding == CVY_ENCODING_FIELDS && !plan_migration(decoder, saved, self))) {
        add_saved_span(decoder, &saved->spans, 0, 0, saved->item_bytes);
    }
    saved->least_bytes = !self->type.size                           ? 0
                         : self->encoding == CVY_ENCODING_TRANSIENT ? 1
                         : self->encoding == CVY_ENCODING_HOOK      ? sizeof(uint64_t)
                         : self->type.item_size                     ? sizeof(uint32_t)
                                                                    : saved->item_bytes;
}

static void match_description(cvy_decoder *decoder, type_description *self)
{
    cvy_store *store = &decoder->store;
    const cvy_type *listed = cvy_map_find(&decoder->listed, self->type.key);
    const cvy_component *known = cvy_component_find(&decoder->target->types, self->type.key);
    const cvy_type *ours = known ? &known->type : listed ? listed : &self->type;
    /* A transient type could do without its hooks here, but the program could never use it afterwards. */
    const char *mismatch = ours == &self->type && self->had_hooks
                               ? "has hooks, which a file cannot hold: list it in the load"
                               : description_mismatch(self, ours);
    if (mismatch) {
        decoder->result = cvy_fail(&store->context, CVY_ERROR_TYPE, "type %s %s", self->name, mismatch);
        return;
    }
    cvy_component *component = NULL;
    cvy_decode_outcome(decoder, cvy_component_register(&store->types, ours, CVY_USE_WRITE, &component));
    if (decoder->result ||
        !cvy_decode_allocated(decoder, cvy_map_reserve(&store->context.allocator, &decoder->types, 1))) {
        return;
    }
    cvy_saved_type *saved = CVY_NEW(&store->context.allocator, cvy_saved_type);
    if (cvy_decode_allocated(decoder, saved)) {
        *saved = (cvy_saved_type){.component = component, .unknown = ours == &self->type};
        cvy_map_insert(&decoder->types, self->type.key, saved);
        plan_values(decoder, saved, self);
    }
}

void cvy_decode_type(cvy_state *loaded, cvy_decoder *decoder)
{
    const cvy_allocator *allocator = &loaded->store->context.allocator;
    type_description self = {0};
    if (read_description(decoder, &self)) {
        match_description(decoder, &self);
    }
    for (size_t i = 0; i < self.field_list.count; i++) {
        cvy_text_release(allocator, (char *)self.field_list.items[i].name);
    }
    CVY_FREE(allocator, &self.field_list);
}

void cvy_decode_warn_of_losses(const cvy_decoder *decoder)
{
    for (size_t id = 0; id < decoder->store.types.count; id++) {
        const cvy_type *type = &decoder->store.types.items[id]->type;
        const cvy_saved_type *saved = cvy_map_find(&decoder->types, type->key);
        if (saved && saved->lost_bytes) {
            cvy_report(
                &decoder->target->context.failures.reporter, CVY_WARNING,
                "type %s has changed since the save, so what its saved fields did not cover was left out, "
                "though not all of it was zero",
                type->name);
        }
    }
}

void cvy_decode_release_types(cvy_decoder *decoder)
{
    const cvy_allocator *allocator = &decoder->store.context.allocator;
    for (size_t i = 0; i < decoder->types.capacity; i++) {
        cvy_saved_type *saved = decoder->types.buckets[i].value;
        if (saved) {
            CVY_FREE(allocator, &saved->spans);
            CVY_FREE(allocator, &saved->special_fields);
            CVY_FREE(allocator, &saved->gaps);
            CVY_DELETE(allocator, cvy_saved_type, saved);
        }
    }
    cvy_map_release(allocator, &decoder->types);
    cvy_map_release(allocator, &decoder->listed);
}
