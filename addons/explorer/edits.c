/* Changes the world for a client. Each edit checks all that it can before it writes, and returns false if it
 * has failed the request or the world has refused it. */
#include "explorer.h"

#include "cells.h"

#include <covey/json.h>

#include <math.h>
#include <string.h>

typedef struct edit {
    cvx_request *request;
    cvy_world *world;
    cvy_entity entity; /* zero for a resource */
    const cvy_type *type;
} edit;

/* The value in the form that the JSON addon reads. A client may also send what a person has typed, as a
 * string. The caller releases it. Null if it failed the request. */
static json_t *read_value(const edit *self, const cvy_field *field, json_t *value)
{
    const char *text = json_string_value(value);
    const uint32_t kind = cvx_field_kind(field);
    long double number = 0;
    if (!text || kind == CVY_CHAR) {
        return json_incref(value);
    }
    if (kind == CVY_ENTITY) {
        const bool is_null = !*text || strcmp(text, "null") == 0;
        const cvy_entity target = is_null ? 0 : cvx_find_entity(self->request, self->world, text);
        return is_null || target ? cvx_entity_id(target) : NULL;
    }
    if (!cvx_read_number(self->type, field, text, &number) || !isfinite(number)) {
        return json_incref(value);
    }
    const bool is_whole = number > -0x1p63L && number < 0x1p63L && number == (long double)(int64_t)number;
    if (kind == CVY_F32 || kind == CVY_F64 || (!is_whole && number < 0x1p53L && number > -0x1p53L)) {
        return json_real((double)number);
    }
    return is_whole ? json_integer((json_int_t)number) : json_incref(value);
}

/* The new text ends with a zero byte if the old one did, as a name does. */
static bool set_text_buffer(const edit *self, const cvx_cell *cell, const char *text)
{
    const bool is_closed = cell->text_size && !cell->item[cell->text_size - 1];
    const size_t offset = self->type->alignment > sizeof(uint64_t) ? self->type->alignment : sizeof(uint64_t);
    char *buffer = aligned_alloc(offset, (self->type->size + offset) / offset * offset);
    if (!buffer) {
        return cvx_refuse_memory(self->request);
    }
    /* As CVY_ITEMS would make it. */
    const uint32_t header[] = {(uint32_t)strlen(text) + is_closed, 1};
    memset(buffer, 0, self->type->size);
    memcpy(buffer, header, sizeof header);
    memcpy(buffer + offset, (const void *)&text, sizeof text);
    const cvy_result result = self->entity ? cvy_set_type(self->world, self->entity, self->type, buffer)
                                           : cvy_set_resource_type(self->world, self->type, buffer);
    free(buffer);
    return result == CVY_OK;
}

static const void *current_value(const edit *self)
{
    const bool is_readable =
        self->type->size && (self->entity || !cvy_resource_is_bound_type(self->world, self->type));
    const void *value = !is_readable   ? NULL
                        : self->entity ? cvy_get_type(self->world, self->entity, self->type)
                                       : cvy_get_resource_type(self->world, self->type);
    if (!value) {
        cvx_refuse(self->request, CVX_NOT_FOUND,
                   self->entity ? "the entity has no value of %s" : "the world holds no resource %s by value",
                   self->type->name);
    }
    return value;
}

/* Makes the change in `draft`, a copy of the cell's item. */
static bool change_draft(const edit *self, cvx_cell cell, json_t *given, char *draft)
{
    cvy_json_error error = {0};
    json_t *value = read_value(self, cell.field, given);
    const bool is_written =
        value && cvy_json_to_field(self->type, cell.field, cell.element, value, draft, &error) == CVY_OK;
    json_decref(value);
    if (!is_written) {
        return *error.message ? cvx_refuse(self->request, CVX_BAD_REQUEST, "%s", error.message)
                              : cvx_refuse_memory(self->request);
    }
    /* A union's new member must not start with the bytes of the last, which might then pass for an entity. */
    const uint64_t before = cvx_cell_bits(&cell);
    cell.item = draft;
    if (cvx_cell_bits(&cell) != before) {
        cvx_clear_selected(&cell);
    }
    return true;
}

/* The world counts a call of cvy_modify as a change, so that comes only once the value has proved sound. */
static bool set_cell(const edit *self)
{
    cvx_cell cell;
    json_t *given = json_object_get(self->request->arguments, "value");
    const char *path = cvx_text_argument(self->request, "path");
    const void *value = path ? current_value(self) : NULL;
    if (!value || !cvx_cell_find(self->request, self->type, value, path, &cell)) {
        return false;
    }
    if (cvx_is_text_buffer(self->type)) {
        const char *text = cvx_text_argument(self->request, "value");
        return text && set_text_buffer(self, &cell, text);
    }
    if (!given) {
        return cvx_refuse(self->request, CVX_BAD_REQUEST, "the request needs a \"value\"");
    }
    const size_t size = self->type->item_size ? self->type->item_size : self->type->size;
    char *draft = malloc(size);
    if (!draft) {
        return cvx_refuse_memory(self->request);
    }
    memcpy(draft, cell.item, size);
    void *writable = !change_draft(self, cell, given, draft) ? NULL
                     : self->entity ? cvy_modify_type(self->world, self->entity, self->type)
                                    : cvy_modify_resource_type(self->world, self->type);
    if (writable) {
        memcpy((char *)cvx_items_of(self->type, writable).bytes + cell.item_index * size, draft, size);
    }
    free(draft);
    return writable != NULL;
}

static bool has_component(const edit *self)
{
    return cvy_has_type(self->world, self->entity, self->type) ||
           cvx_refuse(self->request, CVX_NOT_FOUND, "the entity has no %s", self->type->name);
}

static bool switch_component(const edit *self)
{
    bool on = false;
    return cvx_flag_argument(self->request, "on", &on) && has_component(self) &&
           cvy_enable_type(self->world, self->entity, self->type, on) == CVY_OK;
}

static bool add_component(const edit *self)
{
    return cvy_add_type(self->world, self->entity, self->type) == CVY_OK;
}

static bool remove_component(const edit *self)
{
    return has_component(self) && cvy_remove_type(self->world, self->entity, self->type) == CVY_OK;
}

static bool name_entity(const edit *self)
{
    const bool removes = json_is_null(json_object_get(self->request->arguments, "name"));
    const char *name = removes ? NULL : cvx_text_argument(self->request, "name");
    return (removes || name) && cvy_set_name(self->world, self->entity, name) == CVY_OK;
}

static bool destroy_entity(const edit *self)
{
    return cvy_destroy(self->world, self->entity) == CVY_OK;
}

static bool switch_system(const edit *self)
{
    bool on = false;
    const char *name = cvx_text_argument(self->request, "system");
    if (!name || !cvx_flag_argument(self->request, "on", &on)) {
        return false;
    }
    const cvy_system system = cvy_system_find(self->world, name);
    return system ? cvy_system_enable(self->world, system, on) == CVY_OK
                  : cvx_refuse(self->request, CVX_NOT_FOUND, "the world has no system named \"%s\"", name);
}

typedef struct operation {
    const char *name;
    bool (*apply)(const edit *self);
    bool needs_entity, needs_type;
} operation;

static const operation operations[] = {
    {"set", set_cell, false, true},         {"enable", switch_component, true, true},
    {"add", add_component, true, true},     {"remove", remove_component, true, true},
    {"name", name_entity, true, false},     {"destroy", destroy_entity, true, false},
    {"system", switch_system, false, false}};

static const operation *find_operation(cvx_request *request)
{
    const char *name = cvx_text_argument(request, "op");
    for (size_t i = 0; name && i < sizeof operations / sizeof *operations; i++) {
        if (strcmp(operations[i].name, name) == 0) {
            return &operations[i];
        }
    }
    cvx_refuse(request, CVX_BAD_REQUEST,
               "\"%s\" is none of the edits set, enable, add, remove, name, destroy and system",
               name ? name : "");
    return NULL;
}

void cvx_post_edit(cvy_explorer *explorer, cvx_request *request)
{
    if (!explorer->allows_edits) {
        cvx_refuse(request, CVX_FORBIDDEN, "the program does not allow edits");
        return;
    }
    const operation *found = find_operation(request);
    const json_t *entity = json_object_get(request->arguments, "entity");
    edit self = {.request = request, .world = explorer->world};
    if (found && (found->needs_entity || (entity && !json_is_null(entity)))) {
        self.entity = cvx_entity_argument(request, self.world, "entity");
    }
    if (found && found->needs_type) {
        self.type = cvx_type_argument(request, self.world, "component");
    }
    if (found && request->status == CVX_OK && found->apply(&self)) {
        cvx_note_edit(explorer);
        cvx_answer(request, json_pack("{sb}", "ok", true));
    }
}
