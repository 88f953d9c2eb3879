/* Writes a JSON Schema of scenes, in draft 7, which most editors know. A null anywhere means that memory ran
 * out, and json_pack passes that on. */
#include "catalog.h"
#include "files.h"

/* All that does not depend on the types. */
static const char frame[] =
    "{'$schema': 'http://json-schema.org/draft-07/schema#', 'title': 'A Covey scene', 'type': 'object',"
    " 'additionalProperties': false,"
    " 'properties': {"
    "  '$schema': {'type': 'string'},"
    "  'resources': {'type': 'object', 'additionalProperties': false, 'properties': {}},"
    "  'prefabs': {'$ref': '#/definitions/entities'},"
    "  'entities': {'$ref': '#/definitions/entities'},"
    "  'blobs': {'type': 'array', 'items': {'$ref': '#/definitions/hex'}}},"
    " 'definitions': {"
    "  'hex': {'type': 'string', 'pattern': '^([0-9a-fA-F]{2})*$'},"
    "  'bytes': {'type': 'object', 'additionalProperties': false,"
    "   'properties': {'$bytes': {'$ref': '#/definitions/hex'}}},"
    "  'nothing': {'type': 'object', 'maxProperties': 0},"
    "  'digits': {'type': 'string', 'pattern': '^-?[0-9]+$'},"
    "  'float': {'type': ['number', 'string'], 'pattern': '^(-?inf|-?nan|nan:[0-9a-fA-F]+)$'},"
    "  'reference': {'description': 'The name, path or #id of an entity', 'type': ['string', 'null']},"
    "  'entities': {'type': 'array', 'items': {'$ref': '#/definitions/entity'}},"
    "  'entity': {'type': 'object', 'additionalProperties': false, 'properties': {"
    "   'name': {'anyOf': [{'type': ['string', 'null']}, {'$ref': '#/definitions/bytes'}]},"
    "   'id': {'description': 'Lets references name this entity as #id', 'type': 'string', 'pattern': "
    "'^[^/]*$'},"
    "   'prefab': {'description': 'The name or #id of the prefab to copy', 'type': 'string'},"
    "   'components': {'type': 'object', 'additionalProperties': false, 'properties': {}},"
    "   'enabled': {'type': 'object', 'additionalProperties': false, 'properties': {}},"
    "   'pins': {'type': 'array',"
    "    'items': {'type': 'array', 'items': {'type': 'string'}, 'minItems': 1, 'maxItems': 2}},"
    "   'parts': {'description': 'Changes to the children of the prefab, by name or #position',"
    "    'type': 'object', 'additionalProperties': {'anyOf': [{'$ref': '#/definitions/entity'}, {'type': "
    "'null'}]}},"
    "   'children': {'$ref': '#/definitions/entities'}}}}}";

static json_t *parse_frame(void)
{
    char text[sizeof frame];
    for (size_t i = 0; i < sizeof frame; i++) {
        text[i] = (char)(frame[i] == '\'' ? '"' : frame[i]);
    }
    return json_loads(text, 0, NULL);
}

static json_t *defined(const char *name)
{
    return json_pack("{ss+}", "$ref", "#/definitions/", name);
}

static json_t *either(json_t *first, json_t *second)
{
    return json_pack("{s[oo]}", "anyOf", first, second);
}

/* These two take both values, and give the first, or null. */
static json_t *with(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value)) {
        json_decref(object);
        return NULL;
    }
    return object;
}

static json_t *followed_by(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value)) {
        json_decref(array);
        return NULL;
    }
    return array;
}

static json_t *describe_integer(const cvy_json_field *field)
{
    const json_int_t highest = (json_int_t)(cvy_json_highest(field) & INT64_MAX);
    json_t *number = json_pack("{sssIsI}", "type", "integer", "minimum",
                               cvy_json_is_signed(field) ? -highest - 1 : 0, "maximum", highest);
    if (field->kind == CVY_BOOL || highest == 1) {
        number = either(json_pack("{ss}", "type", "boolean"), number);
    } else if (field->width == 64) {
        number = either(number, defined("digits"));
    }
    json_t *names = field->constants ? json_array() : NULL;
    for (size_t i = 0; field->constants && i < field->constants->count; i++) {
        names = followed_by(names, json_string(field->constants->items[i].name));
    }
    return field->constants ? either(json_pack("{so}", "enum", names), number) : number;
}

static json_t *describe_field(const cvy_json_shape *shape, const cvy_json_field *field, const char *defaults)
{
    const bool is_array = field->count > 1 && field->kind != CVY_CHAR;
    json_t *schema = NULL;
    if (field->kind == CVY_CHAR) {
        const int room = shape->is_text ? CVY_JSON_MAX_TEXT : (int)field->count - (field->count > 1);
        schema = either(json_pack("{sssi}", "type", "string", "maxLength", room), defined("bytes"));
    } else if (field->kind == CVY_F32 || field->kind == CVY_F64 || field->kind == CVY_ENTITY) {
        /* Draft 7 ignores the keys beside a $ref. */
        schema = json_pack("{s[o]}", "allOf", defined(field->kind == CVY_ENTITY ? "reference" : "float"));
    } else {
        schema = describe_integer(field);
    }
    if (is_array) {
        schema = json_pack("{sssosi}", "type", "array", "items", schema, "maxItems", (int)field->count);
    }
    if (field->selector) {
        return with(schema, "description",
                    json_sprintf("Only while %s is %u", field->selector->name, field->when));
    }
    json_t *value = is_array ? json_array() : cvy_json_write_element(field, defaults, 0, NULL);
    for (size_t i = 0; is_array && i < field->count; i++) {
        value = followed_by(value, cvy_json_write_element(field, defaults, i, NULL));
    }
    return with(schema, "default", value);
}

static json_t *describe_tree(const cvy_json_shape *shape, json_t *tree, const char *defaults)
{
    if (json_is_integer(tree)) {
        return describe_field(shape, &shape->fields[json_integer_value(tree)], defaults);
    }
    json_t *inner = json_is_array(tree) ? json_array() : json_object();
    for (size_t i = 0; i < json_array_size(tree); i++) {
        json_t *element = describe_tree(shape, json_array_get(tree, i), defaults);
        inner = followed_by(
            inner, json_is_object(json_array_get(tree, i)) ? element : either(element, defined("nothing")));
    }
    for (void *at = json_object_iter(tree); at; at = json_object_iter_next(tree, at)) {
        inner =
            with(inner, json_object_iter_key(at), describe_tree(shape, json_object_iter_value(at), defaults));
    }
    if (json_is_array(tree)) {
        return json_pack("{sssosb}", "type", "array", "items", inner, "additionalItems", false);
    }
    if (tree == shape->tree && (shape->type->load || (shape->size && !shape->field_count))) {
        inner = with(inner, shape->type->load ? SAVED_KEY : BYTES_KEY, defined("hex"));
    }
    return json_pack("{sssbso}", "type", "object", "additionalProperties", false, "properties", inner);
}

static json_t *describe_type(const cvy_json_shape *shape)
{
    char *zeros = calloc(1, shape->size + 1);
    json_t *schema =
        zeros ? describe_tree(shape, shape->tree, shape->type->defaults ? shape->type->defaults : zeros)
              : NULL;
    free(zeros);
    if (shape->is_text) {
        return schema;
    }
    schema = json_is_integer(shape->tree) ? either(schema, defined("nothing")) : schema;
    return shape->type->item_size ? json_pack("{ssso}", "type", "array", "items", schema) : schema;
}

/* A type's definition is named for its key, which needs no escaping in a $ref. */
static bool add_type_to(json_t *schema, const cvy_json_shape *shape)
{
    const cvy_type *type = shape->type;
    json_t *definitions = json_object_get(schema, "definitions");
    json_t *resources = NULL;
    json_t *components = NULL;
    json_t *enabled = NULL;
    char name[32];
    (void)snprintf(name, sizeof name, "type-%016llx", (unsigned long long)type->key);
    return !json_unpack(schema, "{s{s{so}}}", "properties", "resources", "properties", &resources) &&
           !json_unpack(definitions, "{s{s{s{so}s{so}}}}", "entity", "properties", "components", "properties",
                        &components, "enabled", "properties", &enabled) &&
           !json_object_set_new(definitions, name,
                                with(describe_type(shape), "title", json_string(type->name))) &&
           !json_object_set_new(components, type->name,
                                either(defined(name), json_pack("{ss}", "type", "null"))) &&
           !(type->size && json_object_set_new(resources, type->name, defined(name))) &&
           !((type->kind & CVY_ENABLEABLE) &&
             json_object_set_new(enabled, type->name, json_pack("{ss}", "type", "boolean")));
}

cvy_result cvy_json_save_schema(cvy_world *world, const char *path, const cvy_types *types,
                                cvy_json_error *error)
{
    const cvy_json_place *document = DOCUMENT(path, error);
    cvy_json_catalog catalog;
    const cvy_type **all = NULL;
    size_t count = 0;
    json_t *schema = parse_frame();
    cvy_result result = cvy_json_catalog_init(&catalog, document, world, types);
    result = result ? result : cvy_json_list_types(&catalog, document, &all, &count);
    for (size_t i = 0; i < count && !result; i++) {
        cvy_json_type *type = NULL;
        result = cvy_json_is_component(all[i]) ? cvy_json_find_type(&catalog, document, all[i]->name, &type)
                                               : CVY_OK;
        if (type && !add_type_to(schema, &type->shape)) {
            result = FAIL(document, CVY_ERROR_MEMORY,
                          "cannot describe %s: memory ran out, or a name is not UTF-8", all[i]->name);
        }
    }
    free((void *)all);
    cvy_json_catalog_release(&catalog);
    if (result) {
        json_decref(schema);
        return result;
    }
    return cvy_json_write_file(document, path, schema);
}
