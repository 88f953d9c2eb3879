/* Lays JSON out for people and for diffs. Jansson gives every number a line of its own and 17 digits, so this
 * does the white space and the numbers, and leaves the strings to Jansson. */
#include "outline.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    LINE_WIDTH = 110,
    INDENT = 2
};

typedef struct layout {
    LIST(char) text;
    size_t line_start;
    bool failed;
} layout;

static int append(const char *bytes, size_t size, void *context)
{
    layout *self = context;
    self->failed = self->failed || !RESERVE(&self->text, self->text.count + size + 1) || !self->text.items;
    if (!self->failed) {
        memcpy(self->text.items + self->text.count, bytes, size);
        self->text.count += size;
        self->text.items[self->text.count] = 0;
    }
    return self->failed ? -1 : 0;
}

static void put(layout *self, const char *text)
{
    append(text, strlen(text), self);
}

static void put_real(layout *self, double value)
{
    char text[64];
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        (void)snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value) {
            break;
        }
    }
    /* Between the digits lies the locale's decimal point, if any. */
    const size_t whole = strspn(text, "-+e0123456789");
    append(text, whole, self);
    if (text[whole]) {
        put(self, ".");
        put(self, text + whole + strcspn(text + whole, "0123456789"));
    } else if (value == 0 && signbit(value)) {
        put(self, ".0"); /* as an integer, it would lose its sign */
    }
}

static void put_scalar(layout *self, const json_t *json)
{
    if (json_is_real(json)) {
        put_real(self, json_real_value(json));
    } else {
        self->failed |= json_dump_callback(json, append, self, JSON_ENCODE_ANY) != 0;
    }
}

static void break_line(layout *self, size_t depth)
{
    put(self, "\n");
    self->line_start = self->text.count;
    for (size_t i = 0; i < depth * INDENT; i++) {
        put(self, " ");
    }
}

static bool is_too_wide(const layout *self)
{
    return self->text.count - self->line_start > LINE_WIDTH;
}

static void put_value(layout *self, json_t *json, size_t depth, bool on_one_line);

/* Each of these lists an entity's or a scene's parts, which get a line each however short they are. */
static bool is_list(const char *key)
{
    static const char *const keys[] = {"resources", "prefabs", "entities", "components", "parts", "children"};
    for (size_t i = 0; key && i < sizeof keys / sizeof *keys; i++) {
        if (strcmp(key, keys[i]) == 0) {
            return true;
        }
    }
    return false;
}

static void put_members(layout *self, json_t *json, size_t depth, bool on_one_line)
{
    const size_t count = json_object_size(json) + json_array_size(json);
    void *at = json_object_iter(json);
    put(self, json_is_object(json) ? "{" : "[");
    for (size_t i = 0; i < count && !self->failed && !(on_one_line && is_too_wide(self)); i++) {
        const char *key = json_object_iter_key(at);
        json_t *member = at ? json_object_iter_value(at) : json_array_get(json, i);
        put(self, !i ? "" : on_one_line ? ", " : ",");
        if (!on_one_line) {
            break_line(self, depth + 1);
        }
        if (key) {
            json_t *name = json_string_nocheck(key);
            put_scalar(self, name);
            json_decref(name);
            put(self, ": ");
        }
        if (is_list(key) && json_object_size(member) + json_array_size(member) > 1) {
            /* On one line, this makes the attempt fail. */
            self->line_start -= on_one_line ? LINE_WIDTH + 1 : 0;
            put_members(self, member, depth + 1, on_one_line);
        } else {
            put_value(self, member, depth + 1, on_one_line);
        }
        at = json_object_iter_next(json, at);
    }
    if (count && !on_one_line) {
        break_line(self, depth);
    }
    put(self, json_is_object(json) ? "}" : "]");
}

static void put_value(layout *self, json_t *json, size_t depth, bool on_one_line)
{
    if (!json_is_object(json) && !json_is_array(json)) {
        put_scalar(self, json);
        return;
    }
    const size_t start = self->text.count;
    const size_t line_start = self->line_start;
    put_members(self, json, depth, true);
    if (!on_one_line && (is_too_wide(self) || !depth)) {
        self->text.count = start;
        self->line_start = line_start;
        put_members(self, json, depth, false);
    }
}

char *cvy_json_text(const json_t *json)
{
    layout self = {.failed = !json};
    put_value(&self, (json_t *)json, 0, false);
    put(&self, "\n");
    if (self.failed) {
        free(self.text.items);
        return NULL;
    }
    return self.text.items;
}
