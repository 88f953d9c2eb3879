/* Carries out a planned migration, value by value, and keeps count of what is lost on the way. */
#include "types/migration_plan.h"

#include "types/conversion.h"
#include "types/values.h"

typedef struct old_value_in_hook {
    cvy_old_value old;
    cvy_migration *migration;
} old_value_in_hook;

static bool has_set_byte(const char *bytes, size_t begin, size_t end)
{
    while (begin < end && !bytes[begin]) {
        begin++;
    }
    return begin < end;
}

static bool has_set_element(const cvy_field *field, const char *item, size_t first)
{
    while (first < field->count && !cvy_field_read(field, item, first)) {
        first++;
    }
    return first < field->count;
}

static unsigned carry_field(const cvy_field *old, const char *from, const cvy_field_fate *fate, char *to)
{
    const cvy_field *heir = fate->heir;
    if (fate->is_copied) {
        cvy_bytes_copy(to + heir->offset, from + old->offset, cvy_field_size(heir));
        return 0;
    }
    if (cvy_field_base(old) == CVY_CHAR && cvy_field_base(heir) == CVY_CHAR) {
        return (unsigned)!cvy_text_convert(from + old->offset, old->count, to + heir->offset, heir->count)
               << CVY_LOSS_CUT;
    }
    unsigned losses = (unsigned)has_set_element(old, from, heir->count) << CVY_LOSS_CUT;
    for (size_t i = 0; i < CVY_MIN(old->count, heir->count); i++) {
        const void *constant = cvy_map_find(&fate->constants, cvy_field_read(old, from, i));
        if (constant == fate) {
            losses |= 1U << CVY_LOSS_CONSTANT;
        } else if (constant) {
            cvy_field_store(heir, to, i, (uint64_t)((const cvy_constant *)constant)->value);
        } else if (!cvy_element_convert(old, from, heir, to, i)) {
            losses |= 1U << CVY_LOSS_MISFIT;
        }
    }
    return losses;
}

/* Gives a new field its default. That is zero for a union's member that the defaults do not select. */
static void reset_field(const cvy_field *field, const char *defaults, char *item)
{
    defaults = defaults && cvy_field_exists(field, defaults) ? defaults : NULL;
    for (size_t i = 0; i < field->count; i++) {
        cvy_field_store(field, item, i, defaults ? cvy_field_read(field, defaults, i) : 0);
    }
}

/* The new fields go in their own order, in which each selector comes before its union's members. */
static void carry_fields(cvy_migration *self, char *to, const char *from)
{
    const cvy_field *old_fields = self->fates.count ? self->from->fields->items : NULL;
    for (size_t i = 0; old_fields && i < self->sources.count; i++) {
        cvy_field_fate *fate = self->sources.items[i];
        const cvy_field *old = fate ? &old_fields[fate - self->fates.items] : NULL;
        const cvy_field *field = &self->to->fields->items[i];
        const bool exists = cvy_field_exists(field, to);
        /* So far its bytes may be those of another member, or an old constant. */
        if (exists && (cvy_field_case(field) || (self->keeps_bytes && fate && fate->constants.count))) {
            reset_field(field, self->to->defaults, to);
        }
        if (old && cvy_field_exists(old, from)) {
            fate->losses |= exists ? carry_field(old, from, fate, to) : 1U << CVY_LOSS_MEMBER;
        }
    }
    for (size_t i = 0; old_fields && !self->keeps_bytes && i < self->fates.count; i++) {
        const cvy_field *old = &old_fields[i];
        /* The unused end of an array of structs is no loss, any more than that of an array of numbers. */
        if (!self->fates.items[i].heir && cvy_field_exists(old, from) &&
            (!strchr(old->name, '[') || has_set_element(old, from, 0))) {
            self->fates.items[i].losses |= 1U << CVY_LOSS_HOMELESS;
        }
    }
    for (size_t i = 0; i < self->gaps.count; i++) {
        const cvy_byte_range gap = self->gaps.items[i];
        self->losses |= (unsigned)has_set_byte(from, gap.begin, gap.end) << CVY_LOSS_UNDECLARED;
    }
}

static bool runs_migrate_hook(const cvy_migration *self)
{
    const bool moves_owned_data = self->form == CVY_OLD_ITEMS && cvy_type_has_hooks(self->to);
    const bool has_old_data = self->form != CVY_OLD_NOTHING || !self->from->size;
    return self->to->migrate && has_old_data && (self->is_changed || moves_owned_data);
}

/* Fills one value that is no buffer, or one item. False, with nothing to destroy, if a hook refuses it. */
static bool migrate_item(cvy_migration *self, char *to, const char *from, size_t size)
{
    const cvy_type *type = self->to;
    const bool has_hook = runs_migrate_hook(self);
    if (self->form == CVY_OLD_SAVED && !has_hook) {
        memset(to, 0, type->size);
        return type->load && type->load(to, from, size, type->context);
    }
    /* What the old value owns stays its own, so a hook that owns things starts from the fields alone. */
    const bool copies = self->keeps_bytes && !(has_hook && (cvy_type_has_hooks(type) || self->from->destroy));
    cvy_bytes_copy(to, copies ? from : type->defaults, cvy_described_size(type));
    if (self->form == CVY_OLD_ITEMS && (self->is_changed || !copies)) {
        carry_fields(self, to, from);
    }
    if (copies && type->copy) {
        type->copy(to, from, type->context);
    }
    const old_value_in_hook given = {{self->from, from, size}, self};
    return !has_hook || type->migrate(to, &given.old, type->context);
}

cvy_result cvy_migrate_value(cvy_context *context, cvy_migration *migration, void *to, const char *from,
                             size_t count)
{
    const cvy_type *type = migration->to;
    const bool has_items = migration->form == CVY_OLD_ITEMS;
    if (!type->size) {
        migration->losses |= (unsigned)(migration->form != CVY_OLD_NOTHING) << CVY_LOSS_HOMELESS;
        return CVY_OK;
    }
    const size_t size = has_items                          ? cvy_described_size(migration->from)
                        : migration->form == CVY_OLD_SAVED ? count
                                                           : 0;
    size_t items = has_items ? count : migration->form == CVY_OLD_SAVED || !type->item_size;
    char *target = to;
    if (type->item_size) {
        memset(to, 0, type->size);
        const cvy_result result = cvy_buffer_extend(context, type, to, NULL, items);
        if (result) {
            return result;
        }
        target = cvy_buffer_items(type, to);
    } else if (items != 1) {
        migration->losses |= (unsigned)(items > 1) << CVY_LOSS_CUT;
        cvy_bytes_copy(to, type->defaults, type->size);
        items = CVY_MIN(items, 1);
    }
    if (items && migration->keeps_bytes && !migration->is_changed && !cvy_type_has_hooks(type)) {
        memcpy(target, from, items * size);
        return CVY_OK;
    }
    for (size_t i = 0; i < items; i++) {
        if (!migrate_item(migration, target + i * type->item_size, size ? from + i * size : from, size)) {
            cvy_values_drop(context, type, to, type->item_size != 0);
            memset(to, 0, type->size);
            return cvy_fail(context, CVY_ERROR_FORMAT, "the %s hook of %s refused a value",
                            runs_migrate_hook(migration) ? "`migrate`" : "load", type->name);
        }
    }
    return CVY_OK;
}

static cvy_result migrate_through_saved_form(cvy_context *context, cvy_migration *self, void *to,
                                             const void *from)
{
    const cvy_type *old = self->from;
    for (size_t size = 1;;) {
        if (!CVY_RESERVE(&context->allocator, &self->saved_form, size)) {
            return cvy_fail(context, CVY_ERROR_MEMORY, "out of memory while migrating %s", self->to->name);
        }
        cvy_result result = CVY_OK;
        size = cvy_value_save(context, old, from, self->saved_form.items, self->saved_form.capacity, &result);
        if (result || size <= self->saved_form.capacity) {
            return result ? result : cvy_migrate_value(context, self, to, self->saved_form.items, size);
        }
    }
}

cvy_result cvy_migrate_values(cvy_context *context, cvy_migration *migration, void *to, const void *from,
                              size_t count)
{
    const cvy_type *old = migration->from, *type = migration->to;
    const unsigned gate = cvy_gate_shut_for_hooks(context);
    cvy_result result = CVY_OK;
    for (size_t i = 0; i < count && !result; i++) {
        const char *value = old->size ? (const char *)from + i * old->size : from;
        void *target = type->size ? (char *)to + i * type->size : to;
        if (migration->form == CVY_OLD_SAVED) {
            result = migrate_through_saved_form(context, migration, target, value);
        } else if (old->item_size) {
            result = cvy_migrate_value(context, migration, target, cvy_buffer_items(old, value),
                                       ((const cvy_buffer *)(const void *)value)->count);
        } else {
            result = cvy_migrate_value(context, migration, target, value, 1);
        }
        if (result) {
            cvy_values_drop(context, type, to, i);
        }
    }
    cvy_gate_swap(context, gate);
    return result;
}

size_t cvy_old_field(const cvy_old_value *old, const char *name, uint32_t kind, void *out, size_t count)
{
    cvy_migration *migration = old ? ((const old_value_in_hook *)old)->migration : NULL;
    const cvy_field *field = migration && migration->fates.count ? cvy_field_named(old->type, name) : NULL;
    const cvy_field wanted = {.kind = kind, .count = 1};
    if (!field || !out || !count || kind >= CVY_UNSIGNED_BITS || !cvy_field_kind_exists(&wanted) ||
        !cvy_field_converts(field, &wanted) || !cvy_field_exists(field, old->bytes)) {
        return 0;
    }
    migration->fates.items[field - old->type->fields->items].was_asked = true;
    if (kind == CVY_CHAR && cvy_field_base(field) == CVY_CHAR) {
        cvy_text_convert((const char *)old->bytes + field->offset, field->count, out, count - 1);
        ((char *)out)[count - 1] = 0;
        return strlen(out) + 1;
    }
    count = CVY_MIN(count, field->count);
    for (size_t i = 0; i < count; i++) {
        cvy_element_convert(field, old->bytes, &wanted, out, i);
    }
    return count;
}

void cvy_migration_warn(const cvy_migration *migration, cvy_context *context)
{
    static const char *const of_field[] = {
        [CVY_LOSS_HOMELESS] = "has no field that can take its values now, so they were left out",
        [CVY_LOSS_MISFIT] = "had values that do not fit its new kind, and became the nearest that do",
        [CVY_LOSS_CUT] = "is shorter now, so the end of some values was left out",
        [CVY_LOSS_CONSTANT] = "had a constant that its enum has lost, which became the default",
        [CVY_LOSS_MEMBER] = "is no longer selected where it was, so some of its values were left out"};
    static const char *const of_type[] = {
        [CVY_LOSS_HOMELESS] = "is a tag now, so its data was left out",
        [CVY_LOSS_CUT] = "is no longer a buffer, so all but the first of its items were left out",
        [CVY_LOSS_UNDECLARED] = "has changed, so nonzero bytes outside its old fields were left out"};
    cvy_reporter *reporter = &context->failures.reporter;
    const char *name = migration->to->name;
    for (size_t i = 0; i < migration->fates.count; i++) {
        const cvy_field_fate *fate = &migration->fates.items[i];
        for (size_t loss = 0; !fate->was_asked && loss < CVY_LENGTH(of_field); loss++) {
            if (fate->losses >> loss & 1U) {
                cvy_report(reporter, CVY_WARNING, "field %s of type %s %s",
                           migration->from->fields->items[i].name, name, of_field[loss]);
            }
        }
    }
    /* A hook is given all the bytes, whether or not a field covers them. */
    const unsigned losses = migration->losses & ~(migration->to->migrate ? 1U << CVY_LOSS_UNDECLARED : 0);
    for (size_t loss = 0; loss < CVY_LENGTH(of_type); loss++) {
        if (of_type[loss] && (losses >> loss & 1U)) {
            cvy_report(reporter, CVY_WARNING, "type %s %s", name, of_type[loss]);
        }
    }
}
