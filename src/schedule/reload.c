/* Moves a type's hooks from a system's old code to its new code. A term that only reads takes no hooks from
 * others, so each system notes which hooks its own descriptors had. */
#include "schedule/reload.h"

#include "base/hash.h"

static uint64_t fingerprint_hooks(const cvy_type *type)
{
    const uint64_t words[] = {(uintptr_t)type->copy, (uintptr_t)type->destroy, (uintptr_t)type->save,
                              (uintptr_t)type->load, (uintptr_t)type->context};
    return cvy_hash_bytes(cvy_key_of(type), words, sizeof words);
}

bool cvy_reload_note_hooks(cvy_system_record *system, const cvy_terms *terms)
{
    system->term_hooks.count = 0;
    for (size_t i = 0; terms && i < terms->count; i++) {
        const cvy_type *type = terms->items[i].type;
        if (cvy_type_has_hooks(type) && !CVY_PUSH(&system->item.schedule->context->allocator,
                                                  &system->term_hooks, fingerprint_hooks(type))) {
            return false;
        }
    }
    return true;
}

static bool runs_hooks_of(const cvy_component *component, const cvy_system_record *system)
{
    const uint64_t running = fingerprint_hooks(&component->type);
    for (size_t i = 0; i < system->term_hooks.count; i++) {
        if (system->term_hooks.items[i] == running) {
            return true;
        }
    }
    return false;
}

cvy_result cvy_reload_types(cvy_system_record *system, const cvy_terms *terms)
{
    cvy_store *store = system->item.schedule->store;
    if (terms && terms->count && (!terms->items || terms->count > CVY_MAX_TERMS)) {
        return cvy_fail(&store->context, CVY_ERROR_ARGUMENT, "system \"%s\" cannot take a null list of terms",
                        system->item.name);
    }
    cvy_reload_forget(store);
    for (size_t i = 0; terms && i < terms->count; i++) {
        cvy_component *component = NULL;
        cvy_result result = cvy_component_consult(&store->types, terms->items[i].type, &component);
        if (result) {
            return result;
        }
    }
    for (size_t i = 0; terms && i < terms->count; i++) {
        const cvy_term *term = &terms->items[i];
        cvy_component *component = cvy_term_component(store, term);
        if (cvy_traits_of(term->access).flags & CVY_TRAIT_WRITES) {
            cvy_component_take_hooks(component, term->type, CVY_USE_WRITE);
        } else if (runs_hooks_of(component, system)) {
            /* A reader's hooks stay a reader's, so the first command that writes the type still brings its.
             */
            const cvy_use before = component->hooks_from;
            cvy_component_take_hooks(component, term->type, CVY_USE_WRITE);
            component->hooks_from = before;
        }
    }
    /* As many terms have hooks as before, or redeclaring has made room, so this allocates nothing. */
    if (terms) {
        cvy_reload_note_hooks(system, terms);
    }
    return CVY_OK;
}

void cvy_reload_forget(cvy_store *store)
{
    cvy_registry_forget_descriptors(&store->types);
    cvy_spawn_layouts_release(store);
}
