/* Turns a watch's changes into text. */
#include "watch/changes.h"

static char text[1 << 16];
static size_t length;

static void put(const char *before, const char *word)
{
    if (*word) {
        length += (size_t)snprintf(text + length, sizeof text - length, "%s%s", before, word);
        assert_true(length < sizeof text);
    }
}

static void put_number(const char *before, long long number)
{
    char digits[32];
    (void)snprintf(digits, sizeof digits, "%lld", number);
    put(before, digits);
}

static void put_value(const char *before, cvy_watch_value value)
{
    put(before, !value.data ? "-" : !value.size ? "empty" : "");
    for (size_t i = 0; value.data && i < value.size / sizeof(int32_t); i++) {
        put_number(i ? "," : before, ((const int32_t *)value.data)[i]);
    }
    put("", value.full_size > value.size ? "..." : "");
}

cvy_watch watch_field(cvy_world *world, cvy_entity entity, const cvy_type *type, const char *field)
{
    const cvy_watch watch =
        cvy_watch_start(world, &(cvy_watch_desc){.entity = entity, .type = type, .field = field});
    assert_true(watch);
    return watch;
}

const char *read_changes(cvy_world *world, cvy_watch watch)
{
    static const char *const events[] = {"",        "written", "added",    "removed", "destroyed",
                                         "revived", "enabled", "disabled", "ended"};
    static const char *const causes[] = {"",    "host", "system", "job",   "command",
                                         "sum", "rank", "rule",   "group", "unknown"};
    length = 0;
    text[0] = 0;
    for (const cvy_watch_change *change = NULL; (change = cvy_watch_next(world, watch)) != NULL;) {
        if (change->dropped) {
            put_number("dropped ", (long long)change->dropped);
            put("", "\n");
        }
        put_number("", (long long)change->frame);
        put(" ", events[change->event]);
        put(" ", change->field);
        if (change->before.data || change->after.data) {
            put_value(" ", change->before);
            put_value(">", change->after);
        }
        put(" ", causes[change->cause]);
        put(" ", change->name);
        put(" ", change->call);
        put("", "\n");
    }
    return text;
}
