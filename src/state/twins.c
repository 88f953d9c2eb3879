/* Names the twins of a posted type, and changes them with it. */
#include "state/twins.h"

#include "types/fields.h"

#include <stdio.h>

static const char *suffix_of_twin(const cvy_component *twin)
{
    return strrchr(twin->type.name, '_');
}

bool cvy_twin_describe(cvy_twin_type *twin, const cvy_type *layout, const char *name, const char *suffix)
{
    const int length = snprintf(twin->name, sizeof twin->name, "%s%s", name, suffix);
    twin->type = cvy_type_read(layout);
    twin->type.name = twin->name;
    twin->type.key = cvy_type_key(twin->name);
    twin->type.key_cache_ = NULL;
    return length <= CVY_MAX_NAME;
}

uint64_t cvy_twin_former_key(const cvy_component *twin, const char *name)
{
    cvy_twin_type former;
    cvy_twin_describe(&former, &twin->type, name, suffix_of_twin(twin));
    return former.type.key;
}

const cvy_field *cvy_addressee_field(const cvy_type *type)
{
    for (size_t i = 0; i < cvy_field_count(type); i++) {
        const cvy_field *field = &type->fields->items[i];
        if (cvy_field_base(field) == CVY_ENTITY) {
            return cvy_field_case(field) ? NULL : field;
        }
    }
    return NULL;
}

bool cvy_describes_twin(const cvy_type *type, const cvy_component *component)
{
    const cvy_component *posted = component->twins[CVY_TWIN_POSTED];
    const char *suffix = strrchr(type->name, '_');
    return component->original || (posted && suffix && !strcmp(suffix, suffix_of_twin(posted)) &&
                                   cvy_key_of(type) != component->type.key);
}

cvy_result cvy_retyping_add_twins(cvy_retyping *retyping, const cvy_component *original, const cvy_type *type)
{
    for (int i = 0; i < CVY_TWINS && original->twins[i]; i++) {
        cvy_component *twin = original->twins[i];
        cvy_twin_type next;
        if (!cvy_twin_describe(&next, i == CVY_TWIN_GOALS ? &twin->type : type, type->name,
                               suffix_of_twin(twin)) ||
            !cvy_addressee_field(type)) {
            return cvy_retyping_refuse(
                retyping, type,
                "which shards post: its name is too long, or it has no first entity field "
                "outside a union to be its addressee");
        }
        const cvy_component *known = cvy_component_find(&retyping->store->types, next.type.key);
        if (known && known != twin) {
            return cvy_retyping_refuse(
                retyping, &next.type,
                "which the world knows already: replace a type before using its new name");
        }
        cvy_component *former = cvy_component_create(&retyping->store->context.allocator, &next.type);
        if (!former) {
            return cvy_retyping_fail_memory(retyping);
        }
        retyping->by_id.items[twin->id] = (cvy_retype){.component = twin, .former = former};
    }
    return CVY_OK;
}
