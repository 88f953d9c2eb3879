/* Parses a scene, has it staged, and gives it to the user's world whole or not at all. */
#include "files.h"
#include "loader.h"

#include <errno.h>
#include <locale.h>

static bool begins_with(const char *text, size_t size, const char *start)
{
    return size >= strlen(start) && memcmp(text, start, strlen(start)) == 0;
}

/* Jansson copes with a decimal comma, but asserts on a decimal point of several bytes. */
static json_t *parse_in_c_locale(const char *text, size_t size, json_error_t *fault)
{
#ifndef _WIN32
    const locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
    const locale_t previous = plain ? uselocale(plain) : (locale_t)0;
#endif
    json_t *json = json_loadb(text, size, JSON_REJECT_DUPLICATES, fault);
#ifndef _WIN32
    if (plain) {
        uselocale(previous);
        freelocale(plain);
    }
#endif
    return json;
}

static const char *advice_on(const json_error_t *fault, const char *text, size_t size)
{
    const size_t end = fault->position > 0 && (size_t)fault->position <= size ? (size_t)fault->position : 0;
    const int last = end ? (unsigned char)text[end - 1] : ' ';
    size_t before = end ? end - 1 : 0;
    while (before && strchr(" \t\r\n", text[before - 1])) {
        before--;
    }
    switch (json_error_code(fault)) {
    case json_error_invalid_utf8:
        return "; save the file as UTF-8";
    case json_error_numeric_overflow:
        return strstr(fault->text, "integer") ? "; put so large an integer in quotes" : "";
    case json_error_null_character:
        return "; a text with a zero byte must be written as \"" BYTES_KEY "\"";
    default:
        break;
    }
    if (strstr(fault->text, "'NaN'") || strstr(fault->text, "'Infinity'")) {
        return "; write \"nan\" or \"inf\", in quotes";
    }
    if ((last == '}' || last == ']') && before && text[before - 1] == ',') {
        return "; remove the comma before it";
    }
    return last == '/' ? "; JSON has no comments" : "";
}

static cvy_result parse(const cvy_json_place *document, const char *text, size_t size, json_t **json)
{
    if (size > CVY_JSON_MAX_TEXT) {
        return FAIL(document, CVY_ERROR_LIMIT, "the scene is longer than CVY_JSON_MAX_TEXT (%d) bytes",
                    CVY_JSON_MAX_TEXT);
    }
    if (begins_with(text, size, "\xff\xfe") || begins_with(text, size, "\xfe\xff") ||
        (size >= 2 && !text[0] != !text[1])) {
        return FAIL_FORMAT(document, "the text is UTF-16 or UTF-32; save the file as UTF-8");
    }
    if (begins_with(text, size,
                    "\x89"
                    "CVY")) {
        return FAIL_FORMAT(document, "this is a save and no scene; covey-dump prints it as one");
    }
    const size_t mark = begins_with(text, size, "\xef\xbb\xbf") ? 3 : 0;
    if (size == mark) {
        return FAIL_FORMAT(document, "the text is empty");
    }
    json_error_t fault = {0};
    errno = 0;
    *json = parse_in_c_locale(text + mark, size - mark, &fault);
    if (*json) {
        return CVY_OK;
    }
    /* Jansson calls a string that it has no memory for an invalid token. */
    if (errno == ENOMEM || !fault.text[0] || json_error_code(&fault) == json_error_out_of_memory) {
        return FAIL_MEMORY(document);
    }
    const cvy_result code =
        json_error_code(&fault) == json_error_stack_overflow ? CVY_ERROR_LIMIT : CVY_ERROR_FORMAT;
    const int column = fault.column > 0 ? fault.column : 1;
    cvy_json_report(document, code, "line %d, column %d: %s%s", fault.line, column, fault.text,
                    advice_on(&fault, text + mark, size - mark));
    if (document->error) {
        document->error->line = fault.line;
        document->error->column = column;
    }
    return code;
}

static cvy_result stage_blobs(cvy_json_loader *self, const json_t *blobs)
{
    const cvy_json_place *place = MEMBER(self->document, "blobs");
    cvy_world *staging = self->catalog.staging;
    cvy_result result = !blobs || json_is_array(blobs) ? CVY_OK : FAIL_EXPECTED(place, blobs, "an array");
    for (size_t i = 0; i < json_array_size(blobs) && !result; i++) {
        const json_t *hex = json_array_get(blobs, i);
        const size_t size = json_string_length(hex) / 2;
        char *bytes = malloc(size + 1);
        result = bytes ? cvy_json_read_hex(ELEMENT(place, i), hex, bytes) : FAIL_MEMORY(place);
        if (!result && !cvy_blob_acquire(staging, bytes, size)) {
            result = cvy_json_check(ELEMENT(place, i), staging, cvy_world_error(staging, NULL));
        }
        free(bytes);
    }
    return result;
}

static void swap_bytes(char *a, char *b, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        const char byte = a[i];
        a[i] = b[i];
        b[i] = byte;
    }
}

/* A resource that the scene sets, and what it takes to undo that without allocating. */
typedef struct resource_change {
    const cvy_json_shape *shape;
    const cvy_type *type;
    /* Null if the world had none. A value is relocatable, so the old one waits here. A buffer keeps its
     * memory when it is set, so this is a copy, which fits into it again. */
    char *old;
} resource_change;

static char *copy_buffer(const cvy_type *type, const char *buffer)
{
    size_t count = 0;
    const char *items = cvy_json_items_of(type, buffer, &count);
    char *copy = calloc(1, type->size + count * type->item_size);
    if (copy) {
        cvy_json_lend_items(type, copy, memcpy(copy + type->size, items, count * type->item_size), count);
    }
    return copy;
}

static cvy_result begin_change(cvy_json_loader *self, cvy_json_type *drafted, resource_change *change)
{
    cvy_world *world = self->catalog.world;
    const cvy_type *known = cvy_type_find(world, drafted->shape.type->name);
    const cvy_type *type = known ? known : drafted->shape.type;
    char *held = known ? cvy_modify_resource_type(world, type) : NULL;
    char *old = !held ? NULL : type->item_size ? copy_buffer(type, held) : calloc(1, type->size);
    if (held && !old) {
        return FAIL_MEMORY(self->document);
    }
    const size_t waiting = held && !type->item_size ? type->size : 0;
    swap_bytes(held, old, waiting);
    const cvy_result result = cvy_set_resource_type(world, type, drafted->value);
    if (result) {
        swap_bytes(held, old, waiting);
        free(old);
    } else {
        *change = (resource_change){&drafted->shape, type, old};
    }
    drafted->is_present = result != CVY_OK;
    return cvy_json_check(self->document, world, result);
}

/* The world destroys a value when that is overwritten. */
static void end_change(cvy_json_loader *self, const resource_change *change, bool keeps)
{
    cvy_world *world = self->catalog.world;
    const cvy_type *type = change->type;
    char *held = cvy_modify_resource_type(world, type);
    if (keeps) {
        size_t count = 0;
        char *items = cvy_json_items_of(type, held, &count);
        cvy_json_map_entities(change->shape, items, count, cvy_json_entity_of, self);
    }
    if (!keeps && !change->old) {
        cvy_remove_resource_type(world, type);
    } else if (!keeps) {
        cvy_set_resource_type(world, type, change->old);
    } else if (change->old && type->destroy) {
        swap_bytes(held, change->old, type->size);
        cvy_set_resource_type(world, type, change->old);
    }
    free(change->old);
}

/* A move ends by applying the rules of relations in the world that it has emptied, which can run out of
 * memory. By then the entities have arrived. */
static cvy_result move_entities(cvy_json_loader *self, cvy_entity *handles, size_t count)
{
    cvy_world *staging = self->catalog.staging;
    const cvy_result result = cvy_scene_move(self->catalog.world, staging, 0, handles, count);
    const bool have_arrived = !result || (cvy_world_error(staging, NULL) && !cvy_world_count(staging));
    return cvy_json_check(self->document, self->catalog.world, have_arrived ? CVY_OK : result);
}

static cvy_result deliver(cvy_json_loader *self)
{
    cvy_json_node *nodes = self->outline.nodes.items;
    const size_t count = self->outline.nodes.count;
    cvy_entity *handles = calloc(count, sizeof *handles);
    resource_change *changes = calloc(self->draft.count + 1, sizeof *changes);
    cvy_result result = handles && changes ? CVY_OK : FAIL_MEMORY(self->document);
    size_t begun = 0;
    for (; begun < self->draft.count && !result; begun += !result) {
        result = begin_change(self, self->draft.items[begun], &changes[begun]);
    }
    if (!result) {
        for (size_t i = 0; i < count; i++) {
            handles[i] = nodes[i].entity;
        }
        result = move_entities(self, handles, count);
        for (size_t i = 0; i < count; i++) {
            nodes[i].entity = handles[i];
        }
    }
    for (size_t i = 0; i < begun; i++) {
        end_change(self, &changes[i], !result);
    }
    free(changes);
    free(handles);
    return result;
}

static cvy_result stage_scene(cvy_json_loader *self, const json_t *json)
{
    enum {
        SCHEMA,
        RESOURCES,
        PREFABS,
        ENTITIES,
        BLOBS,
        KEYS
    };
    static const char *const keys[KEYS + 1] = {"$schema", "resources", "prefabs", "entities", "blobs"};
    const json_t *values[KEYS] = {0};
    cvy_result result = cvy_json_unpack(self->document, json, keys, values);
    result = result ? result : cvy_json_load_outline(self, values[PREFABS], values[ENTITIES]);
    result = result ? result : cvy_json_spawn_nodes(self);
    result = result ? result : stage_blobs(self, values[BLOBS]);
    return result ? result : cvy_json_draft_resources(self, values[RESOURCES]);
}

typedef struct staging_call {
    cvy_json_loader *loader;
    const json_t *json;
    cvy_result result;
} staging_call;

static void attempt_staging(cvy_world *world, void *context)
{
    (void)world;
    staging_call *call = context;
    call->result = stage_scene(call->loader, call->json);
}

/* A hook that cannot do its work tells the user's world, although it runs for the staging world. */
static cvy_result load_json(cvy_json_loader *self, const json_t *json)
{
    staging_call call = {self, json, CVY_OK};
    cvy_outcome outcome;
    const cvy_result result = cvy_world_try(self->catalog.world, attempt_staging, &call, &outcome);
    if (result) {
        return FAIL(self->document, result, "%s", outcome.message);
    }
    return call.result ? call.result : deliver(self);
}

static cvy_result load_text(const cvy_json_place *document, cvy_world *world, const char *text, size_t size,
                            const cvy_json_desc *desc)
{
    cvy_json_loader self = {.document = document};
    json_t *json = NULL;
    cvy_result result = cvy_json_catalog_init(&self.catalog, document, world, desc->types);
    result = result ? result : parse(document, text, size, &json);
    result = result ? result : load_json(&self, json);
    for (size_t i = 1; !result && desc->on_root && i < self.outline.nodes.count; i++) {
        if (!self.outline.nodes.items[i].parent) {
            desc->on_root(self.outline.nodes.items[i].entity, desc->context);
        }
    }
    cvy_json_drop_draft(&self);
    free((void *)self.draft.items);
    free(self.order.items);
    free(self.pins.items);
    free(self.values.items);
    free(self.inherited.items);
    free(self.holders.items);
    json_decref(self.prefabs);
    cvy_json_outline_release(&self.outline);
    cvy_json_catalog_release(&self.catalog);
    /* Last, since an allocator may tidy up all these small blocks when it next serves or frees a large one.
     */
    json_decref(json);
    return result;
}

cvy_result cvy_json_load_text_sized(cvy_world *world, const char *text, size_t size,
                                    const cvy_json_desc *desc, size_t desc_size, cvy_json_error *error)
{
    cvy_json_desc known;
    const cvy_result result = cvy_json_read_desc(&known, desc, desc_size, error);
    const cvy_json_place *document = DOCUMENT(known.name, error);
    return result          ? result
           : !text && size ? FAIL(document, CVY_ERROR_ARGUMENT, "the text is null")
                           : load_text(document, world, text, size, &known);
}

cvy_result cvy_json_load_sized(cvy_world *world, const char *path, const cvy_json_desc *desc,
                               size_t desc_size, cvy_json_error *error)
{
    cvy_json_desc known;
    cvy_result result = cvy_json_read_desc(&known, desc, desc_size, error);
    const cvy_json_place *document = DOCUMENT(known.name ? known.name : path, error);
    char *text = NULL;
    size_t size = 0;
    if (!result) {
        result = path ? cvy_json_read_file(document, path, CVY_JSON_MAX_TEXT, &text, &size)
                      : FAIL(document, CVY_ERROR_ARGUMENT, "the path is null");
    }
    result = result ? result : load_text(document, world, text, size, &known);
    free(text);
    return result;
}
