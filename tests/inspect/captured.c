/* Collects a view's text. */
#include "inspect/captured.h"

#include <stdio.h>
#include <string.h>

static struct {
    char text[4 << 20];
    size_t size;
} kept;

static bool keep(const char *text, size_t size, void *context)
{
    (void)context;
    if (size >= sizeof kept.text - kept.size) {
        return false;
    }
    memcpy(kept.text + kept.size, text, size);
    kept.size += size;
    kept.text[kept.size] = 0;
    return true;
}

const cvy_output *capture(void)
{
    static const cvy_output output = {.write = keep};
    kept.size = 0;
    kept.text[0] = 0;
    return &output;
}

const char *captured(void)
{
    return kept.text;
}

bool captured_has(const char *words)
{
    bool found = strstr(kept.text, words) != NULL;
    if (!found) {
        (void)fprintf(stderr, "no \"%s\" in:\n%.4000s\n", words, kept.text);
    }
    return found;
}

void do_nothing(cvy_batch *batch)
{
    (void)batch;
}
