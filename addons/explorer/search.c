/* Parses a search, and runs it. An entity matches if it meets every condition, and it meets a condition if it
 * passes any of that condition's tests. Each test looks at one type. */
#include "search.h"

#include "cells.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum {
    MOST_CONDITIONS = 16,
    MOST_SEARCH_BYTES = 1024,
    ROWS_AT_ONCE = 256,
    ANY_ELEMENT = -1
};

/* How a cell stands to the value that is sought. An operator is the set of these that it accepts. */
enum {
    LESS = 1,
    EQUAL = 2,
    GREATER = 4,
    UNORDERED = 8
};

typedef struct test {
    enum {
        TEST_HAS,
        TEST_NAME_CONTAINS,
        TEST_COMPARES
    } kind;
    const cvy_type *type;
    const cvy_field *field;
    long element;
    unsigned accepted;
    const char *text;
    long double number;
    cvy_entity entity;
} test;

typedef struct condition {
    test *tests;
    size_t test_count;
    cvy_entity id;    /* an entity that meets it whatever the tests say, or zero */
    bool is_inverted; /* it is met by the entities that pass no test */
} condition;

typedef struct search {
    cvx_request *request;
    cvy_world *world;
    const cvy_type **types;
    size_t type_count;
    condition conditions[MOST_CONDITIONS];
    size_t condition_count;
    cvx_matches matches;
    size_t capacity;
} search;

static bool contains_in_either_case(const char *text, size_t length, const char *part)
{
    const size_t size = strlen(part);
    const int first = tolower((unsigned char)*part);
    for (size_t at = 0; at + size <= length; at++) {
        if (!size || (tolower((unsigned char)text[at]) == first && strncasecmp(text + at, part, size) == 0)) {
            return true;
        }
    }
    return false;
}

static bool cell_passes(const test *self, const cvx_cell *cell)
{
    const uint32_t kind = cvx_field_kind(cell->field);
    if (kind == CVY_CHAR) {
        size_t length = 0;
        const char *text = cvx_cell_text(cell, &length);
        if (self->kind == TEST_NAME_CONTAINS) {
            return contains_in_either_case(text, length, self->text);
        }
        const int order = strncmp(text, self->text, length);
        return self->accepted & (order > 0 ? GREATER : order < 0 || self->text[length] ? LESS : EQUAL);
    }
    if (kind == CVY_ENTITY) {
        return self->accepted & (cvx_id_matches(self->entity, cvx_cell_bits(cell)) ? EQUAL : UNORDERED);
    }
    const long double number = cvx_cell_number(cell);
    if (isnan(self->number)) {
        return self->accepted & (isnan(number) ? EQUAL : UNORDERED);
    }
    return self->accepted & (number < self->number    ? LESS
                             : number > self->number  ? GREATER
                             : number == self->number ? EQUAL
                                                      : UNORDERED);
}

static bool value_passes(const test *self, const void *value)
{
    const cvx_items items = cvx_items_of(self->type, value);
    const size_t first = self->element == ANY_ELEMENT ? 0 : (size_t)self->element;
    const size_t end = self->element == ANY_ELEMENT ? cvx_field_cells(self->field) : first + 1;
    for (size_t item = 0; item < items.count; item++) {
        cvx_cell cell = cvx_cell_at(self->type, self->field, items, item);
        for (cell.element = cvx_cell_exists(&cell) ? first : end; cell.element < end; cell.element++) {
            if (cell_passes(self, &cell)) {
                return true;
            }
        }
    }
    return false;
}

static bool is_sparse(const cvy_type *type)
{
    return type->kind & (CVY_SPARSE | CVY_LOCAL);
}

static bool table_may_hold(const cvy_table_info *table, const cvy_type *type)
{
    for (size_t i = 0; i < table->type_count; i++) {
        if (table->types[i] == type) {
            return true;
        }
    }
    return is_sparse(type);
}

/* Sets `passed` for each entity that passes, and leaves the others alone. */
static void run_test(cvy_world *world, const test *self, const cvy_entity *entities, size_t count,
                     bool *passed)
{
    if (self->kind == TEST_HAS) {
        for (size_t i = 0; i < count; i++) {
            passed[i] = passed[i] || !is_sparse(self->type) || cvy_has_type(world, entities[i], self->type);
        }
        return;
    }
    const void *values[ROWS_AT_ONCE];
    if (cvy_get_many_type(world, entities, count, self->type, values) == CVY_OK) {
        for (size_t i = 0; i < count; i++) {
            passed[i] = passed[i] || (values[i] && value_passes(self, values[i]));
        }
    }
}

/* Keeps the entities that meet the condition, and returns how many those are. */
static size_t keep_meeting(cvy_world *world, const condition *self, const cvy_table_info *table,
                           cvy_entity *entities, size_t count)
{
    bool passed[ROWS_AT_ONCE] = {0};
    bool has_tested = self->id != 0;
    for (size_t i = 0; self->id && i < count; i++) {
        passed[i] = cvx_id_matches(self->id, entities[i]);
    }
    for (size_t i = 0; i < self->test_count; i++) {
        if (table_may_hold(table, self->tests[i].type)) {
            run_test(world, &self->tests[i], entities, count, passed);
            has_tested = true;
        }
    }
    if (!has_tested) {
        return self->is_inverted ? count : 0;
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        entities[kept] = entities[i];
        kept += passed[i] != self->is_inverted;
    }
    return kept;
}

static void search_table(const cvy_table_info *table, void *context)
{
    search *self = context;
    for (size_t row = 0; row < table->rows; row += ROWS_AT_ONCE) {
        size_t count = table->rows - row < ROWS_AT_ONCE ? table->rows - row : ROWS_AT_ONCE;
        if (self->matches.count + count > self->capacity) {
            return;
        }
        cvy_entity *entities = self->matches.entities + self->matches.count;
        memcpy(entities, table->entities + row, count * sizeof *entities);
        for (size_t i = 0; i < self->condition_count && count; i++) {
            count = keep_meeting(self->world, &self->conditions[i], table, entities, count);
        }
        self->matches.count += count;
    }
}

static search begin_search(cvx_request *request, cvy_world *world)
{
    search self = {.request = request, .world = world};
    self.types = cvx_list_types(request, world, &self.type_count);
    return self;
}

static cvx_matches finish_search(search *self)
{
    self->capacity = cvy_world_count(self->world);
    self->matches = (cvx_matches){.entities = malloc((self->capacity + 1) * sizeof(cvy_entity))};
    if (!self->matches.entities) {
        cvx_refuse_memory(self->request);
    } else if (self->request->status == CVX_OK) {
        cvy_inspect_tables(self->world, search_table, self);
    }
    for (size_t i = 0; i < self->condition_count; i++) {
        free(self->conditions[i].tests);
    }
    free((void *)self->types);
    return self->matches;
}

/* Adds to the last condition. The list doubles whenever its length is a power of two. */
static void add_test(search *self, test added)
{
    condition *last = &self->conditions[self->condition_count - 1];
    if (!(last->test_count & (last->test_count - 1))) {
        test *tests = realloc(last->tests, (2 * last->test_count + 1) * sizeof *tests);
        if (!tests) {
            cvx_refuse_memory(self->request);
            return;
        }
        last->tests = tests;
    }
    last->tests[last->test_count++] = added;
}

static test reference_test(const cvy_type *type, const cvy_field *field, unsigned accepted, cvy_entity entity)
{
    return (test){.kind = TEST_COMPARES,
                  .type = type,
                  .field = field,
                  .element = ANY_ELEMENT,
                  .accepted = accepted,
                  .text = "",
                  .entity = entity};
}

cvx_matches cvx_find_roots(cvx_request *request, cvy_world *world)
{
    search self = {.request = request, .world = world, .condition_count = 1};
    self.conditions[0].is_inverted = true;
    const cvy_type *links = cvy_type_find(world, "cvy_links");
    if (links) {
        add_test(&self, reference_test(links, cvx_field_named(links, "parent"), UNORDERED, 0));
    }
    return finish_search(&self);
}

static bool is_reference(const cvy_type *type, const cvy_field *field)
{
    return cvx_field_kind(field) == CVY_ENTITY && strcmp(type->name, "cvy_links") != 0;
}

cvx_matches cvx_find_referrers(cvx_request *request, cvy_world *world, cvy_entity target)
{
    search self = begin_search(request, world);
    self.condition_count = 1;
    for (size_t i = 0; i < self.type_count; i++) {
        const cvy_type *type = self.types[i];
        for (size_t k = 0; k < cvx_field_count(type); k++) {
            if (is_reference(type, &type->fields->items[k])) {
                add_test(&self, reference_test(type, &type->fields->items[k], EQUAL, target));
            }
        }
    }
    return finish_search(&self);
}

typedef struct referring {
    cvx_request *request;
    cvy_world *world;
    cvy_entity holder, target;
    json_t *names;
} referring;

static void name_referring_fields(const cvy_component_info *component, void *context)
{
    const referring *self = context;
    const cvy_type *type = component->type;
    for (size_t i = 0; i < cvx_field_count(type); i++) {
        const test refers = reference_test(type, &type->fields->items[i], EQUAL, self->target);
        if (is_reference(type, refers.field) &&
            value_passes(&refers, cvy_get_type(self->world, self->holder, type))) {
            char name[2 * CVX_PATH_SIZE];
            (void)snprintf(name, sizeof name, "%s.%s", type->name, refers.field->name);
            cvx_append(self->request, self->names, cvx_text(name));
        }
    }
}

json_t *cvx_referring_fields(cvx_request *request, cvy_world *world, cvy_entity holder, cvy_entity target)
{
    referring self = {request, world, holder, target, json_array()};
    cvy_inspect_components(world, holder, name_referring_fields, &self);
    return self.names;
}

/* Cuts off the spaces around a text, and then the quotes. */
static char *trim(char *text)
{
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1])) {
        length--;
    }
    const bool is_quoted = length >= 2 && text[0] == '"' && text[length - 1] == '"';
    text[length - is_quoted] = 0;
    return text + is_quoted;
}

/* True if `name` is the field's, with or without a subscript, which then goes to `element`. */
static bool is_field_name(const cvy_field *field, const char *own, const char *name, long *element)
{
    const size_t length = strlen(own);
    if (strncasecmp(name, own, length) != 0) {
        return false;
    }
    *element = ANY_ELEMENT;
    if (name[length] != '[' || !isdigit((unsigned char)name[length + 1])) {
        return !name[length];
    }
    char *end = NULL;
    *element = strtol(name + length + 1, &end, 10);
    return strcmp(end, "]") == 0 && (size_t)*element < cvx_field_cells(field);
}

/* A field goes by its name, by its type's name and its own, or if it is the only one, by its type's alone. */
static bool names_field(const cvy_type *type, const cvy_field *field, const char *name, long *element)
{
    const size_t length = strlen(type->name);
    return is_field_name(field, field->name, name, element) ||
           (cvx_field_count(type) == 1 && is_field_name(field, type->name, name, element)) ||
           (strncasecmp(name, type->name, length) == 0 && name[length] == '.' &&
            is_field_name(field, field->name, name + length + 1, element));
}

/* False if the test's field can never hold such a value as its text. */
static bool read_sought_value(test *self)
{
    switch (cvx_field_kind(self->field)) {
    case CVY_CHAR:
        return true;
    case CVY_ENTITY:
        return (self->accepted == EQUAL || self->accepted & UNORDERED) &&
               (strcmp(self->text, "null") == 0 || cvx_read_entity_id(self->text, &self->entity));
    default:
        return cvx_read_number(self->type, self->field, self->text, &self->number);
    }
}

static void parse_comparison(search *self, char *text, char *sign)
{
    static const struct {
        const char *sign;
        unsigned accepted;
    } operators[] = {{"==", EQUAL},        {"!=", LESS | GREATER | UNORDERED},
                     {"<=", LESS | EQUAL}, {">=", GREATER | EQUAL},
                     {"=", EQUAL},         {"<", LESS},
                     {">", GREATER}};
    size_t found = 0;
    while (found + 1 < sizeof operators / sizeof *operators &&
           strncmp(sign, operators[found].sign, strlen(operators[found].sign)) != 0) {
        found++;
    }
    const char *value = trim(sign + strlen(operators[found].sign));
    *sign = 0;
    const char *name = trim(text);
    bool is_known = false;
    for (size_t i = 0; i < self->type_count; i++) {
        for (size_t k = 0; k < cvx_field_count(self->types[i]); k++) {
            test candidate = {.kind = TEST_COMPARES,
                              .type = self->types[i],
                              .field = &self->types[i]->fields->items[k],
                              .accepted = operators[found].accepted,
                              .text = value};
            if (names_field(candidate.type, candidate.field, name, &candidate.element)) {
                is_known = true;
                if (read_sought_value(&candidate)) {
                    add_test(self, candidate);
                }
            }
        }
    }
    if (!is_known) {
        cvx_refuse(self->request, CVX_BAD_REQUEST, "no component has a field \"%s\"", name);
    } else if (!self->conditions[self->condition_count - 1].test_count) {
        cvx_refuse(self->request, CVX_BAD_REQUEST, "the field \"%s\" cannot be compared with \"%s\" by %s",
                   name, value, operators[found].sign);
    }
}

static void add_name_test(search *self, const char *text)
{
    const cvy_type *name = cvy_type_find(self->world, "cvy_name");
    if (name && cvx_is_text_buffer(name)) {
        add_test(self, (test){.kind = TEST_NAME_CONTAINS,
                              .type = name,
                              .field = name->fields->items,
                              .element = ANY_ELEMENT,
                              .text = text});
    }
}

/* False if there is no such type. */
static bool add_has_tests(search *self, const char *name)
{
    bool is_known = false;
    for (size_t i = 0; i < self->type_count; i++) {
        if (strcasecmp(self->types[i]->name, name) == 0) {
            add_test(self, (test){.kind = TEST_HAS, .type = self->types[i]});
            is_known = true;
        }
    }
    return is_known;
}

/* The first operator that comes before any quote, or null. */
static char *find_operator(char *text)
{
    for (; *text && *text != '"'; text++) {
        if (strchr("=<>", *text) || strncmp(text, "!=", 2) == 0) {
            return text;
        }
    }
    return NULL;
}

static void parse_condition(search *self, char *text)
{
    static const char name_prefix[] = "name:", has_prefix[] = "has:";
    condition *added = &self->conditions[self->condition_count++];
    text += strspn(text, " \t");
    char *sign = find_operator(text);
    if (strncasecmp(text, name_prefix, strlen(name_prefix)) == 0) {
        add_name_test(self, trim(text + strlen(name_prefix)));
    } else if (strncasecmp(text, has_prefix, strlen(has_prefix)) == 0) {
        text = trim(text + strlen(has_prefix));
        if (!add_has_tests(self, text)) {
            cvx_refuse(self->request, CVX_BAD_REQUEST, "the world has no type named \"%s\"", text);
        }
    } else if (sign && sign != text) {
        parse_comparison(self, text, sign);
    } else {
        text = trim(text);
        cvy_entity id = 0;
        added->id = cvx_read_entity_id(text, &id) ? id : 0;
        if (!added->id || *text != '#') {
            add_name_test(self, text);
            add_has_tests(self, text);
        }
    }
}

/* Ends the text at its first "and" outside quotes, and returns what follows; or null. */
static char *split_condition(char *text)
{
    static const char joint[] = " and ";
    for (bool is_quoted = false; *text; text++) {
        is_quoted ^= *text == '"';
        if (!is_quoted && strncasecmp(text, joint, strlen(joint)) == 0) {
            *text = 0;
            return text + strlen(joint);
        }
    }
    return NULL;
}

cvx_matches cvx_search(cvx_request *request, cvy_world *world, const char *text)
{
    char words[MOST_SEARCH_BYTES + 1];
    search self = begin_search(request, world);
    if (snprintf(words, sizeof words, "%s", text) > MOST_SEARCH_BYTES) {
        cvx_refuse(request, CVX_BAD_REQUEST, "a search may have %d bytes", MOST_SEARCH_BYTES);
    }
    for (char *rest = words; rest && request->status == CVX_OK;) {
        char *first = rest;
        rest = split_condition(first);
        if (self.condition_count == MOST_CONDITIONS) {
            cvx_refuse(request, CVX_BAD_REQUEST, "a search may have %d conditions", MOST_CONDITIONS);
        } else {
            parse_condition(&self, first);
        }
    }
    const cvy_entity id = self.conditions[0].id;
    cvx_matches matches = finish_search(&self);
    for (size_t i = 0; id && !matches.exact && i < matches.count; i++) {
        if (cvx_id_matches(id, matches.entities[i])) {
            matches.exact = matches.entities[i];
            matches.entities[i] = matches.entities[--matches.count];
        }
    }
    return matches;
}
