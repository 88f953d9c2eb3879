/* The host's calls on what follows the journal: reactions, indexes, and finding entities by name. */
#include "world/world.h"

#include "change/links.h"
#include "features/field_index.h"
#include "features/reactions.h"

/* Null after a reported error. */
static cvy_component *enter_to_follow(cvy_world *world, const cvy_type *type, const char *call)
{
    cvy_component *component = NULL;
    if (cvy_world_enter(world, CVY_NEED_VALUES, call) ||
        cvy_component_consult(&world->store.types, type, &component) ||
        cvy_type_check_local(&world->store.context, type) ||
        (!component && cvy_component_register(&world->store.types, type, CVY_USE_READ, &component))) {
        return NULL;
    }
    return component;
}

const cvy_reactions *cvy_world_reactions_type(cvy_world *world, const cvy_type *type)
{
    cvy_component *component = enter_to_follow(world, type, "cvy_world_reactions");
    if (component && world->store.context.borrower) {
        cvy_fail(
            &world->store.context, CVY_ERROR_ACCESS,
            "system \"%s\" asked for the host's reactions to %s, which no restore rewinds: declare CVY_REACT "
            "instead",
            world->store.context.borrower, type->name);
        return NULL;
    }
    cvy_reader *reader = component ? cvy_reader_of_host(&world->store, component) : NULL;
    return reader && !cvy_reader_take(reader) ? &reader->view : NULL;
}

static const cvy_field_index *open_index(cvy_world *world, const cvy_type *type, const char *name,
                                         const char *call)
{
    cvy_component *component = enter_to_follow(world, type, call);
    const cvy_field *field =
        component ? cvy_comparable_field(&world->store.context, component, name, call) : NULL;
    cvy_field_index *index = field ? cvy_field_index_keep(&world->store, component, field) : NULL;
    return index && !cvy_field_index_open_for_host(index) ? index : NULL;
}

const cvy_field_index *cvy_get_index_type(cvy_world *world, const cvy_type *type, const char *field)
{
    return open_index(world, type, field, "cvy_get_index");
}

/* The name is the `length` bytes of `text`. */
static bool is_named(const cvy_store *store, cvy_entity entity, const char *text, size_t length)
{
    const cvy_cell cell = cvy_cell_find(store, entity, cvy_key_of(CVY_TYPE(cvy_name)));
    const cvy_name *name = cell.column ? cvy_cell_value(cell) : NULL;
    return name && strnlen(cvy_items(name), name->count) == length &&
           memcmp(cvy_items(name), text, length) == 0;
}

static cvy_links links_or_none(const cvy_store *store, cvy_entity entity)
{
    const cvy_links *links = cvy_links_find(store, entity);
    return links ? *links : (cvy_links){0};
}

/* Searches the tree under `root` depth first. `part` is the name that the entity `at` must have. */
static cvy_entity find_below(const cvy_store *store, cvy_entity root, const char *path)
{
    const char *part = path;
    for (cvy_entity at = links_or_none(store, root).first_child; at;) {
        const size_t length = strcspn(part, "/");
        cvy_links links = links_or_none(store, at);
        const bool matches = is_named(store, at, part, length);
        if (matches && !part[length]) {
            return at;
        }
        if (matches && links.first_child) {
            part += length + 1;
            at = links.first_child;
            continue;
        }
        while (!links.next_sibling && links.parent != root) {
            links = links_or_none(store, links.parent);
            part--;
            while (part > path && part[-1] != '/') {
                part--;
            }
        }
        at = links.next_sibling;
    }
    return 0;
}

cvy_entity cvy_find_path(cvy_world *world, cvy_entity root, const char *path)
{
    if (root && path) {
        return cvy_world_enter(world, CVY_NEED_VALUES, __func__) ? 0 : find_below(&world->store, root, path);
    }
    const cvy_field_index *names = open_index(world, CVY_TYPE(cvy_name), "value", __func__);
    if (names && !path) {
        cvy_fail(&world->store.context, CVY_ERROR_ARGUMENT, "%s was given a null path", __func__);
    }
    if (!names || !path) {
        return 0;
    }
    const size_t length = strcspn(path, "/");
    const uint64_t name = cvy_text_hash(path, length);
    cvy_entity found = 0, top = 0;
    for (size_t i = 0; !found && (top = cvy_holder_at(names, name, i)) != 0; i++) {
        if (!links_or_none(&world->store, top).parent && is_named(&world->store, top, path, length)) {
            found = path[length] ? find_below(&world->store, top, path + length + 1) : top;
        }
    }
    return found;
}
