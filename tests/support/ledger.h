/* Components that own something, and a ledger of their hooks. A hook fails a CHECK if it runs on another
 * thread than the one that opened the ledger, or meets a value that has been destroyed. */
#ifndef COVEY_TESTS_LEDGER_H
#define COVEY_TESTS_LEDGER_H

#include <covey/type.h>

#include <pthread.h>

/* A test gives out ids from 1, and copies get theirs from FIRST_COPY. Zero owns nothing. */
enum {
    FIRST_COPY = 1 << 15,
    LEDGER_IDS = 1 << 16
};

typedef struct hook_ledger {
    pthread_t thread;
    int copies;
    int destroys;
    int order[LEDGER_IDS]; /* the ids that were destroyed */
    bool destroyed[LEDGER_IDS];
} hook_ledger;

extern hook_ledger ledger;

void ledger_open(void);
void ledger_copy(void *to, const void *from, void *context);
void ledger_destroy(void *value, void *context);

typedef struct {
    int id;
} Owner, Unique;
CVY_COMPONENT(Owner, .copy = ledger_copy, .destroy = ledger_destroy, .context = &ledger);
CVY_COMPONENT(Unique, .destroy = ledger_destroy, .context = &ledger);

/* Exactly these ids have been destroyed so far, in this order. */
#define assert_destroyed(...)                                                                                \
    do {                                                                                                     \
        const int expected_ids[] = {__VA_ARGS__};                                                            \
        assert_int_equal(ledger.destroys, COUNT_OF(expected_ids));                                           \
        assert_memory_equal(ledger.order, expected_ids, sizeof expected_ids);                                \
    } while (0)

#endif
