/* How the layers that change a world tell its watches who is at work. inspect/watcher.c is the other side. A
 * world has a watcher only while something is watched, and a program that never watches links none. */
#ifndef COVEY_CONTEXT_WATCHER_H
#define COVEY_CONTEXT_WATCHER_H

#include <covey/watch.h>

struct cvy_system_record;

/* Whom a change is put down to. The texts may be null. */
typedef struct cvy_author {
    uint32_t cause; /* a cvy_watch_cause */
    const char *name;
    const char *field; /* of a relation, whose type is `name` */
    const char *call;
    cvy_system system;
    const cvy_commands *buffer;
} cvy_author;

typedef struct cvy_watcher cvy_watcher;

/* To look is to compare the watched values with those last seen, and to record what differs. The standing
 * author is the host call, or the instruction of a step, that began last. Only the thread that holds the
 * world calls these, except where they say otherwise. */
struct cvy_watcher {
    /* Looks on behalf of an author, or if that is null, of the standing one. */
    void (*look)(cvy_watcher *self, const cvy_author *author);
    /* A call has passed the gate. Any number of readers may say so at once. */
    void (*begin_call)(cvy_watcher *self, const char *call);
    /* A call has done all that it will. One that does not say so stays the standing author. */
    void (*end_call)(cvy_watcher *self);
    /* The step is about to run an instruction, or to go on with it after a hook; or else it is over. */
    void (*advance)(cvy_watcher *self, bool is_over);
    /* An entity job is about to start. Returns true if it may write a watched value. */
    bool (*admit_job)(cvy_watcher *self, const struct cvy_system_record *job);
    /* Any thread, for a system none of whose batches is running. Looks at what that system may write. */
    void (*look_after_system)(cvy_watcher *self, const struct cvy_system_record *system, uint32_t cause);
    /* The merge has applied some of its commands: one alone, or a stretch that it has `folded`. */
    void (*look_after_commands)(cvy_watcher *self, size_t begin, size_t count, bool folded);
    void (*release)(cvy_watcher *self);
};

#endif
