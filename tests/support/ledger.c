/* The hooks that keep the ledger. */
#include "support/ledger.h"

#include "support/check.h"

#include <string.h>

hook_ledger ledger;

static bool is_held(int id, const void *context)
{
    return CHECK(context == &ledger) && CHECK(pthread_equal(pthread_self(), ledger.thread)) &&
           CHECK(id >= 0 && id < LEDGER_IDS) && id != 0 && CHECK(!ledger.destroyed[id]);
}

void ledger_open(void)
{
    memset(&ledger, 0, sizeof ledger);
    ledger.thread = pthread_self();
}

void ledger_copy(void *to, const void *from, void *context)
{
    Owner *copy = to;
    const Owner *original = from;
    if (CHECK(copy != original && copy->id == original->id) && is_held(original->id, context)) {
        copy->id = FIRST_COPY + ledger.copies++;
    }
}

void ledger_destroy(void *value, void *context)
{
    const int id = ((const Owner *)value)->id;
    if (is_held(id, context)) {
        ledger.destroyed[id] = true;
        ledger.order[ledger.destroys++] = id;
    }
}
