/* Starts the core's watches for a client, and keeps their latest changes for it to read. */
#include "explorer.h"

#include "cells.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_KEPT_CHANGES = 256,
    MOST_VALUE_BYTES = 1024
};

/* One value, a list of them, or null where the field was absent. */
static json_t *value_json(const cvy_watch_value *value, const cvy_constants *constants)
{
    if (!value->data) {
        return json_null();
    }
    /* It is read as a component whose one field is an array. */
    const size_t count = value->size / (value->kind & 0xffU);
    const cvy_field field = {.name = "value", .kind = value->kind, .count = (uint32_t)count};
    const cvy_detail detail = {.member = field.name, .constants = constants};
    const cvy_type type = {.descriptor_size = sizeof type,
                           .name = "change",
                           .size = (uint32_t)value->size,
                           .fields = &(cvy_fields){&field, 1},
                           .details = &(cvy_details){&detail, constants != NULL}};
    cvx_cell cell = {.type = &type, .field = &field, .item = value->data, .text_size = value->size};
    if (value->kind == CVY_CHAR || count == 1) {
        return cvx_cell_json(&cell);
    }
    json_t *list = json_array();
    for (; cell.element < count; cell.element++) {
        json_array_append_new(list, cvx_cell_json(&cell));
    }
    return list;
}

static const char *cause_name(const cvy_watch_change *change)
{
    static const char *const names[] = {
        [CVY_BY_HOST] = "host",       [CVY_BY_SYSTEM] = "system", [CVY_BY_JOB] = "job",
        [CVY_BY_COMMAND] = "command", [CVY_BY_SUM] = "sum",       [CVY_BY_RANK] = "rank",
        [CVY_BY_RULE] = "rule",       [CVY_BY_GROUP] = "group"};
    if (strcmp(change->call, "cvy_snapshot_restore") == 0) {
        return "restore";
    }
    return change->cause && change->cause < sizeof names / sizeof *names ? names[change->cause] : "unknown";
}

static const char *event_name(const cvy_watch_change *change)
{
    static const char *const names[] = {
        [CVY_WATCH_WRITTEN] = "written",     [CVY_WATCH_ADDED] = "added",     [CVY_WATCH_REMOVED] = "removed",
        [CVY_WATCH_DESTROYED] = "destroyed", [CVY_WATCH_REVIVED] = "revived", [CVY_WATCH_ENABLED] = "enabled",
        [CVY_WATCH_DISABLED] = "disabled",   [CVY_WATCH_ENDED] = "ended"};
    return change->event && change->event < sizeof names / sizeof *names ? names[change->event] : "unknown";
}

static json_t *text_or_null(const char *text)
{
    return cvx_text(*text ? text : NULL);
}

static json_t *change_json(cvy_explorer *explorer, const cvx_watch *watch, const cvy_watch_change *change,
                           const char *how)
{
    const cvy_type *type =
        cvy_type_find(explorer->world, json_string_value(json_object_get(watch->subject, "component")));
    const cvy_field *field = type ? cvx_field_named(type, change->field) : NULL;
    const cvy_constants *constants = field ? cvx_field_constants(type, field) : NULL;
    const bool is_cut =
        change->before.size < change->before.full_size || change->after.size < change->after.full_size;
    /* clang-format off */
    return json_pack("{sI sI ss so so so sb so ss so}",
        "number", (json_int_t)++explorer->last_change,
        "frame", (json_int_t)change->frame,
        "event", event_name(change),
        "field", text_or_null(change->field),
        "old", value_json(&change->before, constants),
        "new", value_json(&change->after, constants),
        "cut", is_cut,
        "by", text_or_null(change->name),
        "how", how ? how : cause_name(change),
        "call", text_or_null(change->call));
    /* clang-format on */
}

void cvx_collect_changes(cvy_explorer *explorer, const char *how)
{
    for (size_t i = 0; i < explorer->watch_count; i++) {
        cvx_watch *watch = &explorer->watches[i];
        for (const cvy_watch_change *change; (change = cvy_watch_next(explorer->world, watch->handle));) {
            if (json_array_size(watch->changes) == MOST_KEPT_CHANGES) {
                json_array_remove(watch->changes, 0);
            }
            json_array_append_new(watch->changes, change_json(explorer, watch, change, how));
            if (watch->pauses && !how) {
                explorer->is_paused = true;
                explorer->steps = 0;
                explorer->paused_by = watch->id;
            }
        }
    }
}

void cvx_get_watches(cvy_explorer *explorer, cvx_request *request)
{
    uint64_t after = 0;
    if (!cvx_number_argument(request, "after", INT64_MAX, &after)) {
        return;
    }
    /* Another thread writes the answer out and frees it, so it shares nothing with what is kept here. */
    json_t *watches = json_array();
    for (size_t i = 0; i < explorer->watch_count; i++) {
        const cvx_watch *watch = &explorer->watches[i];
        json_t *described = json_deep_copy(watch->subject), *changes = json_array();
        for (size_t k = 0; k < json_array_size(watch->changes); k++) {
            const json_t *change = json_array_get(watch->changes, k);
            if (json_integer_value(json_object_get(change, "number")) > (json_int_t)after) {
                cvx_append(request, changes, json_deep_copy(change));
            }
        }
        cvx_put(request, described, "id", json_integer((json_int_t)watch->id));
        cvx_put(request, described, "pause", json_boolean(watch->pauses));
        cvx_put(request, described, "changes", changes);
        cvx_append(request, watches, described);
    }
    cvx_answer(request, json_pack("{so}", "watches", watches));
}

/* The watch that the request's id names. Null if it failed the request. */
static cvx_watch *find_watch(cvy_explorer *explorer, cvx_request *request)
{
    uint64_t id = 0;
    cvx_number_argument(request, "id", INT64_MAX, &id);
    for (size_t i = 0; request->status == CVX_OK && i < explorer->watch_count; i++) {
        if (explorer->watches[i].id == id) {
            return &explorer->watches[i];
        }
    }
    cvx_refuse(request, CVX_NOT_FOUND, "there is no watch with the id %" PRIu64, id);
    return NULL;
}

static bool is_given(const cvx_request *request, const char *name)
{
    return cvx_has_argument(request, name) && !json_is_null(json_object_get(request->arguments, name));
}

/* Null if the request has failed, or the world has refused the watch. */
static cvx_watch *start_watch(cvy_explorer *explorer, cvx_request *request)
{
    cvy_world *world = explorer->world;
    if (explorer->watch_count == CVX_MOST_WATCHES) {
        cvx_refuse(request, CVX_BAD_REQUEST, "there are %d watches already", CVX_MOST_WATCHES);
    }
    cvy_watch_desc desc = {.type = cvx_type_argument(request, world, "component"),
                           .value_size = MOST_VALUE_BYTES};
    desc.entity = is_given(request, "entity") ? cvx_entity_argument(request, world, "entity") : 0;
    desc.field = is_given(request, "field") ? cvx_text_argument(request, "field") : NULL;
    if (request->status != CVX_OK) {
        return NULL;
    }
    cvx_watch watch = {
        .id = explorer->last_watch_id + 1,
        .subject = json_pack("{so so so}", "entity", cvx_entity_id(desc.entity), "component",
                             cvx_text(desc.type->name), "field", cvx_text(desc.field)),
        .changes = json_array(),
    };
    watch.handle =
        watch.subject && watch.changes ? cvy_watch_start(world, &desc) : cvx_refuse_memory(request);
    if (!watch.handle) {
        json_decref(watch.subject);
        json_decref(watch.changes);
        return NULL;
    }
    explorer->last_watch_id++;
    explorer->watches[explorer->watch_count] = watch;
    return &explorer->watches[explorer->watch_count++];
}

void cvx_post_watch(cvy_explorer *explorer, cvx_request *request)
{
    bool pauses = false;
    if (cvx_has_argument(request, "pause") && !cvx_flag_argument(request, "pause", &pauses)) {
        return;
    }
    cvx_watch *watch =
        cvx_has_argument(request, "id") ? find_watch(explorer, request) : start_watch(explorer, request);
    if (watch) {
        watch->pauses = pauses;
        cvx_answer(request, json_pack("{sI}", "id", (json_int_t)watch->id));
    }
}

void cvx_stop_watch(cvy_explorer *explorer, size_t index)
{
    cvx_watch *watch = &explorer->watches[index];
    cvy_watch_stop(explorer->world, watch->handle);
    json_decref(watch->subject);
    json_decref(watch->changes);
    explorer->paused_by = explorer->paused_by == watch->id ? 0 : explorer->paused_by;
    memmove(watch, watch + 1, (--explorer->watch_count - index) * sizeof *watch);
}

void cvx_post_unwatch(cvy_explorer *explorer, cvx_request *request)
{
    const cvx_watch *watch = find_watch(explorer, request);
    if (watch) {
        cvx_stop_watch(explorer, (size_t)(watch - explorer->watches));
        cvx_answer(request, json_pack("{sb}", "ok", true));
    }
}
