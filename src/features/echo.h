/* Lets local systems hear each event once, though a restore rewinds the log and a replay sends it all again.
 *
 * They read a second log of the type, its echo, which is never rewound. For each tick and each distinct
 * event, the echo counts how many it has passed on, and how many have been sent in the present timeline. It
 * passes an event on only when the second count would exceed the first. */
#ifndef COVEY_FEATURES_ECHO_H
#define COVEY_FEATURES_ECHO_H

#include "features/events.h"

/* The echo forgets an event that has not been sent again for this many steps. */
#define CVY_ECHO_STEPS 256

typedef struct cvy_echo_count {
    uint64_t key;         /* a hash of the tick and the event */
    uint64_t epoch, step; /* in which it was last sent */
    uint32_t heard, sent;
    /* `epoch` and `sent` as they were before that epoch, for a snapshot that lies between equal events. */
    uint64_t earlier_epoch;
    uint32_t earlier_sent;
} cvy_echo_count;

typedef struct cvy_echo {
    cvy_events log;
    uint64_t next; /* the number of the first event in the type's own log that it has not seen */
    uint64_t steps;
    CVY_VECTOR(cvy_echo_count) counts; /* kept only while the world has a snapshot */
    cvy_map places;                    /* from a key to its place in `counts`, plus one */
} cvy_echo;

/* Finds or makes the log that local systems read, which is the type's own if that is local. Reports failure.
 */
cvy_result cvy_echo_keep(cvy_store *store, cvy_events *events, uint64_t tick, cvy_events **out);

/* Whoever adds to a log that has an echo calls this afterwards. Reports failure. */
cvy_result cvy_echo_follow(cvy_store *store, cvy_events *events, uint64_t tick);

/* At the start of each step, forgets the counts that are too old. */
void cvy_echo_age(cvy_echo *echo);

/* Undoes the sending of what was sent after an epoch. If that is zero, for a load, it forgets all. */
void cvy_echo_rewind(cvy_store *store, cvy_echo *echo, uint64_t since);

#endif
