/* Plans a migration: which new field takes each old one's values, and whether the rules cover the change. */
#include "types/migration_plan.h"

#include "types/conversion.h"

/* A struct that is alone and the first of an array count as the same member, so this skips each "[0]". */
static uint64_t member_key_of(const char *name)
{
    char plain[CVY_MAX_NAME + 1];
    size_t length = 0;
    while (*name) {
        if (strncmp(name, "[0]", 3) == 0) {
            name += 3;
        } else {
            plain[length++] = *name++;
        }
    }
    return cvy_text_hash(plain, length);
}

static bool map_field_names(const cvy_allocator *allocator, const cvy_type *type, cvy_map *map)
{
    if (!cvy_map_reserve(allocator, map, cvy_field_count(type))) {
        return false;
    }
    for (size_t i = 0; i < cvy_field_count(type); i++) {
        const cvy_field *field = &type->fields->items[i];
        if (!cvy_map_find(map, member_key_of(field->name))) {
            cvy_map_insert(map, member_key_of(field->name), (void *)field);
        }
    }
    return true;
}

static void pair_fields(cvy_migration *self, const cvy_field *old, const cvy_field *heir)
{
    cvy_field_fate *fate = old && heir ? &self->fates.items[old - self->from->fields->items] : NULL;
    cvy_field_fate **source = fate ? &self->sources.items[heir - self->to->fields->items] : NULL;
    if (fate && !fate->heir && !*source && cvy_field_converts(old, heir)) {
        fate->heir = heir;
        *source = fate;
    }
}

/* True if a field of the type is, or lies in, the member that the first `length` bytes of `name` spell. */
static bool has_member_named(const cvy_type *type, const char *name, size_t length)
{
    for (size_t i = 0; i < cvy_field_count(type); i++) {
        const char *field = type->fields->items[i].name;
        if (strncmp(field, name, length) == 0 && strchr(".[", field[length])) {
            return true;
        }
    }
    return false;
}

/* True if the renamed part of a field's name is a nested member that the old type has already, and its former
 * name is in use again. The old type need not have the field itself, since the member may have grown. */
static bool follows_renaming_of_struct(const cvy_migration *self, const cvy_detail *detail)
{
    const char *own = detail->member, *former = detail->former_name;
    size_t shared = 0;
    while (own[shared] && own[shared] == former[shared]) {
        shared++;
    }
    const size_t own_end = shared + strcspn(own + shared, ".[");
    const size_t former_end = shared + strcspn(former + shared, ".[");
    return own[own_end] && own_end + former_end > 2 * shared && has_member_named(self->from, own, own_end) &&
           has_member_named(self->to, former, former_end);
}

/* Former names go first, so that a name can be used again for something else. But a file that has both a
 * field's name and such a reused one was saved after the renaming. */
static bool match_fields(const cvy_allocator *allocator, cvy_migration *self)
{
    cvy_map old = {0}, present = {0};
    const bool has_room =
        map_field_names(allocator, self->from, &old) && map_field_names(allocator, self->to, &present);
    const cvy_details details = cvy_details_of(self->to);
    for (size_t i = 0; has_room && i < details.count; i++) {
        const cvy_detail *detail = &details.items[i];
        const uint64_t former = detail->former_name ? member_key_of(detail->former_name) : 0;
        const uint64_t own = member_key_of(detail->member);
        if (former && cvy_map_find(&old, former) &&
            !(cvy_map_find(&present, former) && cvy_map_find(&old, own)) &&
            !follows_renaming_of_struct(self, detail)) {
            pair_fields(self, cvy_map_find(&old, former), cvy_map_find(&present, own));
        }
    }
    for (size_t i = 0; has_room && i < self->sources.count; i++) {
        const cvy_field *heir = &self->to->fields->items[i];
        const cvy_field *namesake = cvy_field_named(self->from, heir->name);
        pair_fields(self, namesake ? namesake : cvy_map_find(&old, member_key_of(heir->name)), heir);
    }
    cvy_map_release(allocator, &old);
    cvy_map_release(allocator, &present);
    return has_room;
}

static const cvy_constant *constant_named(const cvy_constants *constants, const char *name)
{
    for (size_t i = 0; i < constants->count; i++) {
        if (strcmp(constants->items[i].name, name) == 0) {
            return &constants->items[i];
        }
    }
    return NULL;
}

/* A constant follows its name. One whose name is gone was renamed if its number now has a new name. */
static bool match_constants(const cvy_allocator *allocator, cvy_field_fate *fate, const cvy_constants *old,
                            const cvy_constants *present)
{
    if (!cvy_map_reserve(allocator, &fate->constants, old->count)) {
        return false;
    }
    for (int pass = 0; pass < 2; pass++) {
        for (const cvy_constant *was = old->items; was < old->items + old->count; was++) {
            if (cvy_map_find(&fate->constants, (uint64_t)was->value)) {
                continue;
            }
            const char *name = pass ? cvy_constant_name(present, (uint64_t)was->value) : was->name;
            const cvy_constant *now = name ? constant_named(present, name) : NULL;
            if (now || pass) {
                const bool is_lost = !now || (pass && constant_named(old, name));
                cvy_map_insert(&fate->constants, (uint64_t)was->value, is_lost ? (void *)fate : (void *)now);
            }
        }
    }
    for (const cvy_constant *was = old->items; was < old->items + old->count; was++) {
        const void *now = cvy_map_find(&fate->constants, (uint64_t)was->value);
        if (now && now != fate && ((const cvy_constant *)now)->value == was->value) {
            cvy_map_remove(&fate->constants, (uint64_t)was->value);
        }
    }
    return true;
}

static bool byte_range_precedes(const void *a, const void *b)
{
    return ((const cvy_byte_range *)a)->begin < ((const cvy_byte_range *)b)->begin;
}

/* Sorts the fields' own ranges, and then overwrites those with what lies between them. */
static bool list_gaps(const cvy_allocator *allocator, cvy_migration *self)
{
    const size_t count = self->fates.count, size = cvy_described_size(self->from);
    if (!CVY_RESERVE(allocator, &self->gaps, count + 1)) {
        return false;
    }
    cvy_byte_range *ranges = self->gaps.items;
    for (size_t i = 0; i < count; i++) {
        const cvy_field *field = &self->from->fields->items[i];
        ranges[i] = (cvy_byte_range){field->offset, field->offset + cvy_field_size(field)};
    }
    ranges[count] = (cvy_byte_range){size, size};
    cvy_sort(ranges, count, sizeof *ranges, byte_range_precedes);
    for (size_t i = 0, covered = 0; i <= count; i++) {
        const cvy_byte_range field = ranges[i];
        if (field.begin > covered) {
            ranges[self->gaps.count++] = (cvy_byte_range){covered, field.begin};
        }
        covered = CVY_MAX(covered, field.end);
    }
    return true;
}

static bool plan_fields(const cvy_allocator *allocator, cvy_migration *self)
{
    if (!CVY_EXTEND(allocator, &self->sources, cvy_field_count(self->to)) || !match_fields(allocator, self)) {
        return false;
    }
    self->keeps_bytes &= self->fates.count == self->sources.count;
    for (size_t i = 0; i < self->fates.count; i++) {
        const cvy_field *old = &self->from->fields->items[i];
        cvy_field_fate *fate = &self->fates.items[i];
        const cvy_field *heir = fate->heir;
        const cvy_constants *was = heir ? cvy_constants_of(self->from, old->name) : NULL;
        const cvy_constants *now = was ? cvy_constants_of(self->to, heir->name) : NULL;
        if (now && !match_constants(allocator, fate, was, now)) {
            return false;
        }
        const bool is_alike = heir && heir->kind == old->kind && heir->count == old->count;
        fate->is_copied = is_alike && !cvy_field_is_bits(old) && !fate->constants.count;
        self->keeps_bytes &= is_alike && heir->offset == old->offset;
        self->is_changed |= fate->constants.count != 0;
    }
    return self->keeps_bytes || list_gaps(allocator, self);
}

/* Null, or why no rule covers the change, as words to follow "type NAME". */
static const char *migration_fault(const cvy_migration *self)
{
    const cvy_type *from = self->from, *to = self->to;
    if (to->migrate || !to->size || self->form == CVY_OLD_NOTHING) {
        return NULL;
    }
    if (self->form == CVY_OLD_SAVED) {
        /* A file may name a type that cannot be saved, in a query for one. The decoder refuses its values. */
        const bool has_no_values = cvy_type_has_hooks(to) && !(to->kind & CVY_TRANSIENT);
        return to->load || has_no_values
                   ? NULL
                   : "was saved through hooks, and has neither a load hook nor a `migrate` hook now";
    }
    if (cvy_type_has_hooks(from) || cvy_type_has_hooks(to)) {
        return self->keeps_bytes && cvy_hook_set_of(from) == cvy_hook_set_of(to) && (to->copy || !to->destroy)
                   ? NULL
                   : "has hooks, or had some, so only a `migrate` hook can carry its values over";
    }
    return self->keeps_bytes || self->sources.count
               ? NULL
               : "has another size, and not both sides describe its fields: give it a `migrate` hook";
}

cvy_result cvy_migration_create_for(cvy_context *context, const cvy_type *from, cvy_old_form form,
                                    const cvy_type *to, cvy_migration **out)
{
    const cvy_allocator *allocator = &context->allocator;
    cvy_migration *self = *out = CVY_NEW(allocator, cvy_migration);
    bool has_room = self != NULL;
    if (self) {
        const bool has_items = form == CVY_OLD_ITEMS;
        *self = (cvy_migration){.from = from, .to = to, .form = form};
        self->keeps_bytes = has_items && cvy_described_size(from) == cvy_described_size(to);
        has_room =
            !has_items || (CVY_EXTEND(allocator, &self->fates, cvy_field_count(from)) &&
                           (!self->fates.count || !cvy_field_count(to) || plan_fields(allocator, self)));
        self->is_changed |= from->version != to->version ||
                            (has_items ? !self->keeps_bytes || cvy_hook_set_of(from) != cvy_hook_set_of(to)
                             : form == CVY_OLD_SAVED ? !to->load
                                                     : !from->size && to->size);
    }
    const char *fault = has_room ? migration_fault(self) : NULL;
    if (fault && (to->kind & CVY_TRANSIENT)) {
        self->form = CVY_OLD_NOTHING; /* its users expect to lose its data */
        self->keeps_bytes = false;
    } else if (fault || !has_room) {
        cvy_migration_destroy(context, self);
        *out = NULL;
        return fault ? cvy_fail(context, CVY_ERROR_TYPE, "type %s %s", to->name, fault)
                     : cvy_fail(context, CVY_ERROR_MEMORY, "out of memory while migrating %s", to->name);
    }
    return CVY_OK;
}

cvy_result cvy_migration_create(cvy_context *context, const cvy_type *from, const cvy_type *to,
                                cvy_migration **out)
{
    const bool is_saved = from->save && (to->load || to->migrate);
    return cvy_migration_create_for(context, from,
                                    !from->size ? CVY_OLD_NOTHING
                                    : is_saved  ? CVY_OLD_SAVED
                                                : CVY_OLD_ITEMS,
                                    to, out);
}

void cvy_migration_destroy(cvy_context *context, cvy_migration *migration)
{
    const cvy_allocator *allocator = &context->allocator;
    if (!migration) {
        return;
    }
    for (size_t i = 0; i < migration->fates.count; i++) {
        cvy_map_release(allocator, &migration->fates.items[i].constants);
    }
    CVY_FREE(allocator, &migration->fates);
    CVY_FREE(allocator, &migration->sources);
    CVY_FREE(allocator, &migration->gaps);
    CVY_FREE(allocator, &migration->saved_form);
    CVY_DELETE(allocator, cvy_migration, migration);
}

bool cvy_migration_is_verbatim(const cvy_migration *migration)
{
    const cvy_type *from = migration->from, *to = migration->to;
    const bool has_same_shape = from->size == to->size && from->item_size == to->item_size &&
                                from->inline_capacity == to->inline_capacity &&
                                (!to->item_size || from->alignment == to->alignment);
    /* Only a world's own description has hooks, and then the values are not in their saved form yet. */
    const bool has_same_items =
        migration->keeps_bytes || (from->save && cvy_hook_set_of(from) == cvy_hook_set_of(to) &&
                                   cvy_field_count(from) && cvy_fields_digest(from) == cvy_fields_digest(to));
    return has_same_shape && (!to->size || (has_same_items && !migration->is_changed));
}

const cvy_field *cvy_migration_follow(const cvy_migration *migration, const char *name, uint64_t *value)
{
    const cvy_field *old = migration->sources.count ? cvy_field_named(migration->from, name) : NULL;
    if (!old) {
        return cvy_field_named(migration->to, name);
    }
    const cvy_field_fate *fate = &migration->fates.items[old - migration->from->fields->items];
    const void *constant = value ? cvy_map_find(&fate->constants, *value) : NULL;
    if (constant == fate) {
        return NULL;
    }
    if (constant) {
        *value = (uint64_t)((const cvy_constant *)constant)->value;
    }
    return fate->heir;
}
