/* The explorer's state, and the functions that answer requests. All of it belongs to the host's thread. */
#ifndef COVEY_EXPLORER_EXPLORER_H
#define COVEY_EXPLORER_EXPLORER_H

#include "server.h"

#include <covey/watch.h>

#include <locale.h>

enum {
    CVX_MOST_WATCHES = 64
};

typedef struct cvx_kept_frame {
    uint64_t frame;
    cvy_snapshot *snapshot;
    int64_t bytes;
} cvx_kept_frame;

/* Between polls, `bytes` is at most `limit`. */
typedef struct cvx_rewind {
    cvx_kept_frame *frames; /* by rising frame; null if the host gave no memory */
    size_t count, most_frames;
    int64_t bytes, limit;
    bool is_on;
    char problem[sizeof((cvy_outcome *)NULL)->message]; /* why the last frame was not kept, or empty */
} cvx_rewind;

typedef struct cvx_watch {
    uint64_t id;
    cvy_watch handle;
    bool pauses;
    json_t *subject; /* its entity, component and field */
    json_t *changes;
} cvx_watch;

struct cvy_explorer {
    cvy_world *world;
    cvx_server *server;
    locale_t plain_locale; /* for reading and writing numbers, whatever the host's is */
    bool allows_edits;

    bool is_paused;
    uint64_t steps;     /* that may still run during the pause */
    uint64_t paused_by; /* a watch's id, or zero */
    bool has_let_step;  /* the last poll returned true */
    bool has_seen_step;
    uint64_t frame; /* as the last poll left it */
    uint64_t revision;

    /* The seconds that answers may still take from the host, as they were at the time `credited`. */
    double credit, credited;
    double last_request;
    bool wants_profile, owns_profiler;

    cvx_rewind rewind;
    cvx_watch watches[CVX_MOST_WATCHES];
    size_t watch_count;
    uint64_t last_watch_id, last_change;
};

/* explorer.c. Tells the watches and the rewind that an edit has changed the world. */
void cvx_note_edit(cvy_explorer *explorer);

/* listing.c */
void cvx_get_entities(cvy_explorer *explorer, cvx_request *request);
json_t *cvx_entity_row(cvx_request *request, cvy_world *world, cvy_entity entity);

/* contents.c */
void cvx_get_entity(cvy_explorer *explorer, cvx_request *request);
void cvx_get_resources(cvy_explorer *explorer, cvx_request *request);
void cvx_get_types(cvy_explorer *explorer, cvx_request *request);

/* edits.c */
void cvx_post_edit(cvy_explorer *explorer, cvx_request *request);

/* rewind.c. Keeps the world as it is now, and forgets any later frames. */
void cvx_rewind_keep(cvx_rewind *rewind, cvy_world *world);
bool cvx_rewind_seek(cvx_rewind *rewind, cvy_world *world, cvx_request *request, uint64_t frame);
void cvx_rewind_forget(cvx_rewind *rewind, cvy_world *world);
json_t *cvx_rewind_json(const cvx_rewind *rewind);

/* views.c */
void cvx_get_page(cvy_explorer *explorer, cvx_request *request);
void cvx_get_schedule(cvy_explorer *explorer, cvx_request *request);
void cvx_get_tables(cvy_explorer *explorer, cvx_request *request);
void cvx_get_frames(cvy_explorer *explorer, cvx_request *request);
void cvx_get_timeline(cvy_explorer *explorer, cvx_request *request);
/* After each frame: starts the profiler if a client wants it, and stops it once the clients have gone. */
void cvx_tend_profiler(cvy_explorer *explorer);

/* watches.c */
void cvx_get_watches(cvy_explorer *explorer, cvx_request *request);
void cvx_post_watch(cvy_explorer *explorer, cvx_request *request);
void cvx_post_unwatch(cvy_explorer *explorer, cvx_request *request);
/* Reads the new changes. If `how` is not null, the explorer made them itself, and they pause nothing. */
void cvx_collect_changes(cvy_explorer *explorer, const char *how);
void cvx_stop_watch(cvy_explorer *explorer, size_t index);

#endif
