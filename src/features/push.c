/* Checks an edit, lists the entities that it may reach, and pushes changes to the tree. */
#include "features/push.h"

#include "change/change.h"
#include "change/links.h"
#include "change/spawn.h"

const char *cvy_edit_fault(const cvy_edit_request *request)
{
    const uint32_t edit = request->edit;
    if (edit < CVY_PUSH_SET || edit > CVY_PIN) {
        return "an edit is none of enum cvy_edit";
    }
    if (!request->type != (edit == CVY_PUSH_DESTROY || edit == CVY_PUSH_CHILD)) {
        return request->type ? "CVY_PUSH_DESTROY and CVY_PUSH_CHILD take no type" : "an edit's type is null";
    }
    if (request->field && edit != CVY_PUSH_SET && edit != CVY_REVERT && edit != CVY_PIN) {
        return "only CVY_PUSH_SET, CVY_REVERT and CVY_PIN take a field";
    }
    if (request->field && strnlen(request->field, CVY_MAX_NAME + 1) > CVY_MAX_NAME) {
        return "the name of an edit's field is longer than CVY_MAX_NAME";
    }
    return request->data && edit != CVY_PUSH_SET ? "only CVY_PUSH_SET takes a value" : NULL;
}

/* Each entity has one base, so a cycle of bases that were set by hand can only lead back to the start. */
static cvy_result list_descent(cvy_descent *self, cvy_entity start, bool reaches_heirs)
{
    cvy_context *context = &self->family.store->context;
    bool ok = CVY_PUSH(&context->allocator, &self->entities, start) &&
              CVY_PUSH(&context->allocator, &self->bases, 0);
    for (size_t at = 0; ok && reaches_heirs && at < self->entities.count; at++) {
        const cvy_entities heirs = cvy_holders(self->family.by_base, self->entities.items[at]);
        for (size_t i = 0; ok && i < heirs.count; i++) {
            ok = heirs.items[i] == start || (CVY_PUSH(&context->allocator, &self->entities, heirs.items[i]) &&
                                             CVY_PUSH(&context->allocator, &self->bases, (uint32_t)at));
        }
    }
    return ok ? CVY_OK : cvy_fail_memory(context, "listing the entities that derive from a base");
}

/* The descent is that of the child's parent. Each of its entries is replaced by its copy of the child. */
static cvy_result push_child(cvy_descent *self, cvy_entity child)
{
    cvy_store *store = self->family.store;
    cvy_entity *entities = self->entities.items;
    for (size_t i = 1; i < self->entities.count; i++) {
        if (cvy_lies_under(store, entities[i], child)) {
            return cvy_fail(&store->context, CVY_ERROR_CYCLE,
                            "cannot push child " CVY_ENTITY_FORMAT ": its tree holds " CVY_ENTITY_FORMAT
                            ", which derives from its parent",
                            CVY_ENTITY_PARTS(child), CVY_ENTITY_PARTS(entities[i]));
        }
    }
    entities[0] = child;
    cvy_result result = CVY_OK;
    for (size_t i = 1; i < self->entities.count && !result; i++) {
        cvy_heir heir = cvy_heir_of(&self->family, entities[i]);
        const cvy_entity original = entities[self->bases.items[i]];
        entities[i] = cvy_heir_counterpart(&heir, original);
        if (!entities[i]) {
            const cvy_graft graft = {heir.root, cvy_heir_counterpart, &heir};
            const cvy_spawn_ids one = {
                .count = 1, .out = &entities[i], .parent = heir.entity, .graft = &graft};
            result = cvy_spawn_copies(store, &one, original);
        }
    }
    return result;
}

static cvy_result prepare_edited_type(cvy_store *store, const cvy_edit_request *request, cvy_change *change)
{
    const bool switches = request->edit == CVY_PUSH_ENABLE || request->edit == CVY_PUSH_DISABLE ||
                          (request->field && !strcmp(request->field, CVY_SWITCH));
    change->kind = switches ? CVY_CHANGE_ENABLE : CVY_CHANGE_SET;
    change->data = request->data;
    return cvy_change_prepare(store, change, request->type);
}

static cvy_result edit_descent(cvy_descent *self, const cvy_edit_request *request, const cvy_change *change)
{
    cvy_store *store = self->family.store;
    cvy_entity start = request->entity;
    if (request->edit == CVY_PUSH_CHILD) {
        const cvy_links *links = cvy_links_find(store, start);
        if (!links || !links->parent) {
            return cvy_fail(&store->context, CVY_ERROR_ARGUMENT,
                            "cannot push " CVY_ENTITY_FORMAT " as a child: it has no parent",
                            CVY_ENTITY_PARTS(start));
        }
        start = links->parent;
    }
    const cvy_result result = list_descent(self, start, request->edit != CVY_PIN);
    if (result) {
        return result;
    }
    if (change->component) {
        return cvy_push_component(self, request, change->component);
    }
    const cvy_selection all = {.entities = self->entities.items, .count = self->entities.count};
    return request->edit == CVY_PUSH_CHILD ? push_child(self, request->entity)
                                           : cvy_change_many(store, &all, 1, change, NULL);
}

cvy_result cvy_edit_apply(cvy_store *store, const cvy_edit_request *request)
{
    const char *fault = cvy_edit_fault(request);
    if (fault) {
        return cvy_fail(&store->context, CVY_ERROR_ARGUMENT, "%s", fault);
    }
    cvy_change change = {.kind = CVY_CHANGE_DESTROY};
    cvy_result result = request->type ? prepare_edited_type(store, request, &change) : CVY_OK;
    if (!result && !cvy_entity_is_whole(store, request->entity)) {
        result = cvy_fail_entity(store, request->entity, "edit", request->type ? request->type->name : NULL);
    }
    cvy_descent self = {0};
    result = result ? result : cvy_family_open(&self.family, store);
    result = result ? result : edit_descent(&self, request, &change);
    CVY_FREE(&store->context.allocator, &self.entities);
    CVY_FREE(&store->context.allocator, &self.bases);
    return result;
}
