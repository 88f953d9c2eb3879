/* Adds, finds, changes and removes systems and groups. */
#include "schedule/schedule.h"

#include "base/hash.h"
#include "schedule/chain.h"
#include "schedule/redeclare.h"
#include "schedule/reload.h"
#include "schedule/scope.h"

#include <stdio.h>
#include <string.h>

enum {
    DEFAULT_MAX_STEPS = 8
};

/* The members of a system's or a group's descriptor that say where it goes in the tree. */
typedef struct placement {
    const char *noun, *name;
    cvy_group group;
    const cvy_names *before, *after;
    bool first, last, is_local;
} placement;

cvy_item *cvy_schedule_named(const cvy_schedule *schedule, const char *name)
{
    cvy_item *found = cvy_map_find(&schedule->by_name, cvy_type_key(name));
    return found && strcmp(found->name, name) == 0 ? found : NULL;
}

cvy_item *cvy_schedule_find(const cvy_schedule *schedule, cvy_system handle)
{
    cvy_item *found = cvy_map_find(&schedule->by_handle, handle);
    if (!found) {
        cvy_fail(schedule->context, CVY_ERROR_STALE,
                 "system or group %llu is null, was destroyed, or never existed", (unsigned long long)handle);
    }
    return found;
}

static cvy_result refuse_item(const cvy_item *item, cvy_result code, const char *fault)
{
    return cvy_fail(item->schedule->context, code, "%s \"%s\" %s", cvy_is_group(item) ? "group" : "system",
                    item->name, fault);
}

static cvy_result copy_constraints(cvy_item *item, const cvy_names *names, bool before)
{
    const cvy_allocator *allocator = &item->schedule->context->allocator;
    if (names && names->count > CVY_MAX_SYSTEMS) {
        return refuse_item(item, CVY_ERROR_LIMIT, "has more constraints than CVY_MAX_SYSTEMS");
    }
    for (size_t i = 0; names && i < names->count; i++) {
        cvy_result code = CVY_OK;
        if (cvy_name_fault(names->items ? names->items[i] : NULL, &code)) {
            return refuse_item(item, code,
                               "has a constraint whose name is empty or longer than CVY_MAX_NAME bytes");
        }
        char *name = cvy_text_copy(allocator, names->items[i]);
        if (!name ||
            !CVY_PUSH(allocator, &item->constraints, (cvy_constraint){.name = name, .before = before})) {
            cvy_text_release(allocator, name);
            return refuse_item(item, CVY_ERROR_MEMORY, "could not be made: out of memory");
        }
    }
    return CVY_OK;
}

static cvy_result name_item(cvy_item *item, const placement *place)
{
    const cvy_schedule *schedule = item->schedule;
    cvy_result code = CVY_OK;
    const char *fault = place->name ? cvy_name_fault(place->name, &code) : NULL;
    if (fault) {
        return cvy_fail(schedule->context, code, "the name of %s \"%.40s\" %s", place->noun, place->name,
                        fault);
    }
    uint64_t number = schedule->items_made[place->is_local];
    bool taken = false;
    do {
        if (place->name) {
            memcpy(item->name, place->name, strlen(place->name) + 1);
        } else {
            (void)snprintf(item->name, CVY_MAX_NAME + 1, "%s%s %llu", place->is_local ? "local " : "",
                           place->noun, (unsigned long long)++number);
        }
        taken = cvy_map_find(&schedule->by_name, cvy_type_key(item->name)) != NULL;
    } while (taken && !place->name);
    return taken ? refuse_item(item, CVY_ERROR_ARGUMENT, "has the name of another system or group") : CVY_OK;
}

/* Checks the item's place and makes room for it there, so that insert_item cannot fail. */
static cvy_result place_item(cvy_item *item, const placement *place)
{
    cvy_schedule *schedule = item->schedule;
    cvy_result result = name_item(item, place);
    if (result) {
        return result;
    }
    bool is_root = schedule->items_made[0] < CVY_PRESENTATION;
    item->parent = is_root ? &schedule->top->item
                           : cvy_map_find(&schedule->by_handle, place->group ? place->group : CVY_SIMULATION);
    if (!item->parent || !cvy_is_group(item->parent)) {
        return refuse_item(item, item->parent ? CVY_ERROR_ARGUMENT : CVY_ERROR_STALE,
                           "names a parent that was destroyed or is not a group");
    }
    if (cvy_item_is_local(item->parent) && !place->is_local) {
        return refuse_item(item, CVY_ERROR_ACCESS, "is not local, so it cannot lie in a local group");
    }
    item->depth = item->parent->depth + 1;
    if (cvy_is_group(item) && item->depth > CVY_MAX_GROUP_DEPTH) {
        return refuse_item(item, CVY_ERROR_LIMIT, "would lie deeper than CVY_MAX_GROUP_DEPTH");
    }
    if (schedule->by_handle.count == CVY_MAX_SYSTEMS) {
        return refuse_item(item, CVY_ERROR_LIMIT, "is one more than CVY_MAX_SYSTEMS");
    }
    if (place->first && place->last) {
        return refuse_item(item, CVY_ERROR_ARGUMENT, "cannot be both first and last");
    }
    item->tier = place->last - place->first;
    const cvy_allocator *allocator = &schedule->context->allocator;
    cvy_item_list *siblings = &cvy_as_group(item->parent)->children;
    if (!cvy_map_reserve(allocator, &schedule->by_handle, 1) ||
        !cvy_map_reserve(allocator, &schedule->by_name, 1) ||
        !CVY_RESERVE(allocator, siblings, siblings->count + 1)) {
        return refuse_item(item, CVY_ERROR_MEMORY, "could not be made: out of memory");
    }
    result = copy_constraints(item, place->before, true);
    return result ? result : copy_constraints(item, place->after, false);
}

static void free_item(cvy_item *item)
{
    cvy_store *store = item->schedule->store;
    const cvy_allocator *allocator = &store->context.allocator;
    for (size_t i = 0; i < item->constraints.count; i++) {
        cvy_text_release(allocator, item->constraints.items[i].name);
    }
    CVY_FREE(allocator, &item->constraints);
    CVY_FREE(allocator, &item->predecessors);
    CVY_FREE(allocator, &item->successors);
    if (cvy_is_group(item)) {
        cvy_program_free(store, cvy_as_group(item)->program);
        CVY_FREE(allocator, &cvy_as_group(item)->children);
        CVY_DELETE(allocator, cvy_group_record, cvy_as_group(item));
    } else {
        if (item->schedule->has_unmerged) {
            cvy_queue_keep_source(item->schedule->queue, &item->schedule->queue->waiting, item->name);
        }
        cvy_mutex_destroy(&cvy_as_system(item)->list_lock);
        cvy_system_release(cvy_as_system(item));
        CVY_DELETE(allocator, cvy_system_record, cvy_as_system(item));
    }
}

/* Puts a placed item in the tree and returns its handle. If `result` is an error, frees the item instead. */
static cvy_system insert_item(cvy_item *item, cvy_result result)
{
    cvy_schedule *schedule = item->schedule;
    if (result) {
        free_item(item);
        return 0;
    }
    const bool is_local = cvy_item_is_local(item);
    item->handle = ++schedule->items_made[is_local] | (uint64_t)is_local << 48;
    item->serial = schedule->items_made[0] + schedule->items_made[1];
    item->active = item->parent->active;
    cvy_item_list *siblings = &cvy_as_group(item->parent)->children;
    CVY_ASSERT(siblings->count < siblings->capacity);
    item->place = siblings->count++;
    siblings->items[item->place] = item;
    cvy_map_insert(&schedule->by_handle, item->handle, item);
    cvy_map_insert(&schedule->by_name, cvy_type_key(item->name), item);
    schedule->revision++;
    return item->handle;
}

/* Returns a zeroed cvy_group_record or cvy_system_record, as `kind` says, or null after reporting. */
static void *new_item(cvy_schedule *schedule, cvy_item_kind kind)
{
    const cvy_allocator *allocator = &schedule->context->allocator;
    cvy_item *item = kind == CVY_ITEM_GROUP ? (void *)CVY_NEW(allocator, cvy_group_record)
                                            : (void *)CVY_NEW(allocator, cvy_system_record);
    if (item) {
        *item = (cvy_item){.schedule = schedule, .kind = kind, .enabled = true};
    } else {
        cvy_fail_memory(schedule->context, "making a system or group");
    }
    return item;
}

/* Null, or what is wrong with the members that say how often a group runs. */
static const char *pace_fault(const cvy_group_desc *desc)
{
    if (!cvy_dt_is_sound(desc->fixed_dt) || !cvy_dt_is_sound(desc->fixed_dt_double) || desc->max_steps < 0) {
        return "has a fixed_dt or max_steps that is negative or not finite";
    }
    if (desc->every < 0) {
        return "has a negative .every";
    }
    return (desc->fixed_dt > 0) + (desc->fixed_dt_double > 0) + (desc->every > 0) > 1
               ? "has more than one of .fixed_dt, .fixed_dt_double and .every"
               : NULL;
}

cvy_group cvy_schedule_add_group(cvy_schedule *schedule, const cvy_group_desc *desc)
{
    cvy_group_record *group = new_item(schedule, CVY_ITEM_GROUP);
    if (!group) {
        return 0;
    }
    cvy_result result =
        place_item(&group->item, &(placement){"group", desc->name, desc->group, desc->before, desc->after,
                                              desc->first, desc->last, desc->local});
    if (!result && pace_fault(desc)) {
        result = refuse_item(&group->item, CVY_ERROR_ARGUMENT, pace_fault(desc));
    }
    if (!result && desc->local && desc->sync) {
        result =
            refuse_item(&group->item, CVY_ERROR_ACCESS,
                        "is local, so it cannot add a sync point, which would apply others' commands early");
    }
    group->is_local = desc->local;
    group->sync = desc->sync;
    group->fixed_dt = desc->fixed_dt > 0 ? desc->fixed_dt : desc->fixed_dt_double;
    group->every = (uint64_t)desc->every;
    group->max_steps = desc->max_steps ? desc->max_steps : DEFAULT_MAX_STEPS;
    return insert_item(&group->item, result);
}

static int callback_count(const cvy_system_desc *desc)
{
    return (desc->each != NULL) + (desc->run != NULL) + (desc->exclusive != NULL);
}

static cvy_item_kind kind_of_desc(const cvy_system_desc *desc)
{
    return desc->each ? CVY_SYSTEM_EACH : desc->run ? CVY_SYSTEM_RUN : CVY_SYSTEM_EXCLUSIVE;
}

static void take_callbacks(cvy_system_record *system, const cvy_system_desc *desc)
{
    cvy_batch_fn callback = desc->each ? desc->each : desc->run ? desc->run : desc->exclusive;
    system->dispatch.each = callback ? callback : system->dispatch.each;
    system->dispatch.context = desc->context ? desc->context : system->dispatch.context;
    system->destroy = desc->destroy ? desc->destroy : system->destroy;
    system->start = desc->start ? desc->start : system->start;
    system->stop = desc->stop ? desc->stop : system->stop;
}

/* Hashes a list of terms, whatever their order. */
static uint64_t fingerprint_terms(const cvy_terms *terms)
{
    uint64_t sum = 0;
    for (size_t i = 0; terms && terms->items && i < CVY_MIN(terms->count, CVY_MAX_TERMS); i++) {
        const cvy_term *term = &terms->items[i];
        const cvy_query scope = cvy_traits_of(term->access).flags & CVY_TRAIT_LOOKS_UP ? term->reserved : 0;
        sum += cvy_hash_word((term->type ? cvy_key_of(term->type) : 0) + scope,
                             (uint64_t)term->access << 32 | term->flags);
        const cvy_field_value *named = cvy_term_field_value(term);
        sum += named ? cvy_hash_word(cvy_type_key(named->field), named->value) : 0;
    }
    return sum;
}

static cvy_result configure_system(cvy_system_record *system, const cvy_system_desc *desc)
{
    if (callback_count(desc) != 1) {
        return refuse_item(&system->item, CVY_ERROR_ARGUMENT,
                           "needs exactly one of .each, .run and .exclusive");
    }
    if (desc->stops_step && !desc->exclusive) {
        return refuse_item(&system->item, CVY_ERROR_ARGUMENT, "sets .stops_step, but is not exclusive");
    }
    if (desc->state_size) {
        system->state =
            cvy_allocate_zeroed(&system->item.schedule->context->allocator, desc->state_size, CVY_CACHE_LINE);
        if (!system->state) {
            return refuse_item(&system->item, CVY_ERROR_MEMORY,
                               "could not be made: out of memory for its state");
        }
        system->state_size = desc->state_size;
    }
    take_callbacks(system, desc);
    system->update.moment = &system->item.schedule->moment;
    system->declared.terms_fingerprint = fingerprint_terms(desc->terms);
    system->grain = desc->grain;
    system->pinned = desc->pinned;
    system->stops_step = desc->stops_step;
    system->is_direct = system->item.kind == CVY_SYSTEM_EXCLUSIVE;
    return cvy_system_declare(system, &(cvy_declare_desc){.terms = desc->terms,
                                                          .queries = desc->queries,
                                                          .needs = desc->needs,
                                                          .scatter = desc->scatter,
                                                          .is_local = desc->local});
}

cvy_system cvy_schedule_add_system(cvy_schedule *schedule, const cvy_system_desc *desc)
{
    cvy_system_record *system = new_item(schedule, kind_of_desc(desc));
    if (!system) {
        return 0;
    }
    system->list_lock = (cvy_mutex)CVY_MUTEX_INITIALIZER;
    cvy_result result =
        place_item(&system->item, &(placement){"system", desc->name, desc->group, desc->before, desc->after,
                                               desc->first, desc->last, desc->local});
    result = result ? result : configure_system(system, desc);
    if (!result && !cvy_reload_note_hooks(system, desc->terms)) {
        result = refuse_item(&system->item, CVY_ERROR_MEMORY, "could not be made: out of memory");
    }
    cvy_system handle = insert_item(&system->item, result);
    if (handle) {
        cvy_schedule_call_hook(system, desc->create);
    }
    return handle;
}

cvy_result cvy_schedule_replace(cvy_schedule *schedule, cvy_item *item, const cvy_system_desc *desc)
{
    if (cvy_is_group(item) || callback_count(desc) > 1 ||
        (callback_count(desc) && kind_of_desc(desc) != item->kind)) {
        return refuse_item(item, CVY_ERROR_ARGUMENT, "has no callback of that kind to replace");
    }
    cvy_system_record *system = cvy_as_system(item);
    if ((!desc->redeclare && desc->terms &&
         fingerprint_terms(desc->terms) != system->declared.terms_fingerprint) ||
        (desc->state_size && desc->state_size != system->state_size)) {
        return refuse_item(
            &system->item, CVY_ERROR_ARGUMENT,
            "cannot take other terms or another state_size: set .redeclare for other terms, or "
            "destroy it and make it again");
    }
    if (system->permit.is_local ? desc->start || desc->stop : desc->local) {
        return refuse_item(item, CVY_ERROR_ACCESS,
                           "cannot become local, or get a start or stop hook while it is");
    }
    cvy_result result = desc->redeclare ? cvy_system_redeclare(system, desc) : CVY_OK;
    result = result ? result : cvy_reload_types(system, desc->terms);
    if (result) {
        return result;
    }
    if (desc->redeclare) {
        system->declared.terms_fingerprint = fingerprint_terms(desc->terms);
    }
    take_callbacks(system, desc);
    schedule->revision++;
    return CVY_OK;
}

void cvy_schedule_enable(cvy_item *item, bool on)
{
    cvy_chains_settle_versions(item->schedule);
    item->schedule->enablings++;
    item->enabled = on;
    item->active = on && item->parent->active && !item->sits_out;
    const cvy_item_list children = cvy_children_of(item);
    for (size_t i = 0; i < children.count; i++) {
        cvy_schedule_enable(children.items[i], children.items[i]->enabled);
    }
}

cvy_item_progress cvy_item_get_progress(const cvy_item *item)
{
    cvy_chains_settle_versions(item->schedule);
    if (cvy_is_group(item)) {
        return (cvy_item_progress){.tick = cvy_as_group(item)->tick,
                                   .leftover = cvy_as_group(item)->leftover};
    }
    return (cvy_item_progress){.since = cvy_as_system(item)->permit.since,
                               .started = cvy_as_system(item)->started};
}

void cvy_item_set_progress(cvy_item *item, cvy_item_progress progress)
{
    cvy_chains_settle_versions(item->schedule);
    if (cvy_is_group(item)) {
        cvy_as_group(item)->tick = progress.tick;
        cvy_as_group(item)->leftover = progress.leftover;
    } else {
        cvy_as_system(item)->permit.since = progress.since;
        cvy_as_system(item)->started = progress.started;
    }
}

/* Destroys an item, and a group's children from last to first. The caller takes it from its parent's list. */
static void destroy_item(cvy_schedule *schedule, cvy_item *item)
{
    cvy_chains_settle_versions(schedule);
    if (cvy_is_group(item)) {
        cvy_group_close_gaps(cvy_as_group(item));
        for (cvy_item_list *children = &cvy_as_group(item)->children; children->count; children->count--) {
            destroy_item(schedule, children->items[children->count - 1]);
        }
    } else {
        cvy_system_record *system = cvy_as_system(item);
        cvy_schedule_call_hook(system, system->started ? system->stop : NULL);
        cvy_schedule_call_hook(system, system->destroy);
    }
    if (item->parent) {
        cvy_map_remove(&schedule->by_handle, item->handle);
        cvy_map_remove(&schedule->by_name, cvy_type_key(item->name));
    }
    free_item(item);
    schedule->revision++;
}

void cvy_group_close_gaps(cvy_group_record *group)
{
    size_t kept = 0;
    for (size_t i = 0; i < group->children.count; i++) {
        cvy_item *child = group->children.items[i];
        if (child) {
            child->place = kept++;
            group->children.items[child->place] = child;
        }
    }
    group->children.count = kept;
    group->gaps = 0;
}

void cvy_schedule_remove(cvy_schedule *schedule, cvy_item *item)
{
    cvy_group_record *parent = cvy_as_group(item->parent);
    CVY_ASSERT(parent->children.items[item->place] == item);
    parent->children.items[item->place] = NULL;
    if (++parent->gaps > parent->children.count / 2) {
        cvy_group_close_gaps(parent);
    }
    destroy_item(schedule, item);
}

cvy_result cvy_schedule_init(cvy_schedule *schedule)
{
    static const char *const roots[] = {"initialization", "simulation", "presentation"};
    schedule->queue->schedule = schedule;
    schedule->queue->enable_system = cvy_schedule_apply_enabling;
    schedule->top = new_item(schedule, CVY_ITEM_GROUP);
    if (!schedule->top) {
        return CVY_ERROR_MEMORY;
    }
    memcpy(schedule->top->item.name, "frame", sizeof "frame");
    schedule->top->item.active = true;
    for (size_t i = 0; i < CVY_LENGTH(roots); i++) {
        if (!cvy_schedule_add_group(schedule, &(cvy_group_desc){.name = roots[i], .sync = true})) {
            return CVY_ERROR_MEMORY;
        }
    }
    return CVY_OK;
}

void cvy_schedule_release(cvy_schedule *schedule)
{
    if (schedule->top) {
        destroy_item(schedule, &schedule->top->item);
    }
    cvy_jobs_trim(schedule);
    cvy_map_release(&schedule->context->allocator, &schedule->by_handle);
    cvy_map_release(&schedule->context->allocator, &schedule->by_name);
}

static void trim_system(cvy_store *store, cvy_system_record *system)
{
    cvy_query_trim(store, &system->declared.own_query);
    cvy_plan_free(store, &system->plan);
    cvy_ancestry_trim(store, system->ancestry);
    cvy_scope_trim(system);
    for (size_t i = 0; i < system->declared.grants.count; i++) {
        cvy_grant_trim(&system->declared.grants.items[i]);
    }
    for (size_t i = 0; i < system->query_plans.count; i++) {
        cvy_plan_free(store, &system->query_plans.items[i]);
    }
    for (size_t i = 0; i < system->declared.emitters.count; i++) {
        cvy_emitter_free(store, &system->declared.emitters.items[i]);
    }
}

static void trim_group(cvy_store *store, const cvy_group_record *group)
{
    const cvy_item_list children = cvy_children_of(&group->item);
    for (size_t i = 0; i < children.count; i++) {
        const cvy_item *child = children.items[i];
        cvy_is_group(child) ? trim_group(store, cvy_as_group(child))
                            : trim_system(store, cvy_as_system(child));
    }
    for (size_t i = 0; group->program && i < group->program->nodes.count; i++) {
        if (group->program->nodes.items[i].chain) {
            cvy_route_free(group->program->nodes.items[i].chain);
        }
    }
}

void cvy_schedule_trim(cvy_schedule *schedule)
{
    trim_group(schedule->store, schedule->top);
    cvy_jobs_trim(schedule);
    cvy_map_shrink(&schedule->context->allocator, &schedule->by_handle);
    cvy_map_shrink(&schedule->context->allocator, &schedule->by_name);
}
