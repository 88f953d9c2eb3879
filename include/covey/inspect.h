/* Seeing a world: entity names, listings, the profiler, and views of them as text, DOT, JSON and HTML.
 *
 * Nothing here but naming an entity changes a world's state, and a program that calls none of it links none
 * of it from the static library. */
#ifndef COVEY_INSPECT_H
#define COVEY_INSPECT_H

#include <covey/system.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An entity's name, with its closing zero byte. It is hashed, saved and instantiated like any component, and
 * need not be unique. */
CVY_BUFFER(cvy_name, char, 24, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_CHAR)));

/* Host. Sets cvy_name to a copy of `name`, or removes it if that is null. */
CVY_API cvy_result cvy_set_name(cvy_world *world, cvy_entity entity, const char *name);

/* Reader. Null if the entity has no name or is dead. Valid until the next structural change, step or naming.
 */
CVY_API const char *cvy_get_name(cvy_world *world, cvy_entity entity);

/* Host. Follows names that are joined by slashes, such as "turret/barrel", down from a child of `root`; or
 * if that is zero, from an entity that has no parent. Where names repeat, it gives the first full match, by
 * index at the top and by sibling order below. Zero if there is none. Hidden entities count. To find a name
 * at any depth, or from a system, give its cvy_text_value to the index of cvy_name.value. */
CVY_API cvy_entity cvy_find_path(cvy_world *world, cvy_entity root, const char *path);

/* Listings call `visit` once for each item. An item, and all that it points to, is valid during that call.
 * `visit` may read the world and list again; structural changes and steps are refused. */

typedef struct cvy_system_info {
    cvy_system system;
    cvy_group group; /* its parent; zero for a root group */
    const char *name;
    const char *kind; /* "group", "each", "run" or "exclusive" */
    bool enabled;
    cvy_terms terms;     /* its own, then those of its queries */
    cvy_queries queries; /* as declared */
    size_t entities;     /* that its terms and queries match, changes, values and switches aside */
    const char *serial;  /* why it runs on one worker, or null */
    bool local;
    /* The time that a fixed-step group has dropped so far, for being beyond its `max_steps`. A restore or
     * load leaves it as it is. The first drop gives a warning. */
    double dropped;
} cvy_system_info;

/* Reader, between steps. Every group and system in schedule order, a group before its members. */
CVY_API cvy_result cvy_inspect_systems(cvy_world *world,
                                       void (*visit)(const cvy_system_info *system, void *context),
                                       void *context);

typedef struct cvy_conflict_info {
    cvy_system first, second; /* in the order in which they run */
    const char *first_name, *second_name;
    const cvy_type *type; /* one of those that they conflict over */
} cvy_conflict_info;

/* Reader, between steps. The pairs of conflicting systems whose order rests only on the order of creation.
 * Exclusive systems conflict with all, and count only by their terms. */
CVY_API cvy_result cvy_inspect_conflicts(cvy_world *world,
                                         void (*visit)(const cvy_conflict_info *conflict, void *context),
                                         void *context);

typedef struct cvy_table_info {
    const cvy_type *const *types; /* by name */
    size_t type_count;
    const cvy_entity *entities;
    size_t rows;
    size_t capacity; /* rows that fit */
    size_t bytes;    /* of its columns at that capacity, without what buffers hold on the heap */
} cvy_table_info;

/* Reader, between steps. Every table that holds rows or memory, in the order in which queries visit them. */
CVY_API cvy_result cvy_inspect_tables(cvy_world *world,
                                      void (*visit)(const cvy_table_info *table, void *context),
                                      void *context);

typedef struct cvy_component_info {
    const cvy_type *type; /* its `fields` say how to read the values */
    const void *values;   /* the component, or a buffer's items; null for a tag */
    size_t count;         /* one; a buffer's items; zero for a tag */
    bool enabled;
} cvy_component_info;

/* Reader, between steps. An entity's components and tags, by name. An error on a dead entity. */
CVY_API cvy_result cvy_inspect_components(cvy_world *world, cvy_entity entity,
                                          void (*visit)(const cvy_component_info *component, void *context),
                                          void *context);

typedef struct cvy_profile_desc {
    size_t frames; /* how many of the latest are kept. Default: 120 */
    /* For an engine's own profiler; both or neither. They bracket each stretch of a system's or sync point's
     * work, on the thread that does it. They nest, run on many threads at once, and must not call Covey.
     * `name` is valid until its system is destroyed. */
    void (*begin)(const char *name, void *context);
    void (*end)(const char *name, void *context);
    void *context;
    /* Records no more steps than this in a second, on average, and lets the others run as if there were no
     * profiler. A burst of up to `frames` steps is recorded whole. Default: every step */
    uint32_t per_second;
    /* Cuts the library's own work, such as merging commands and sorting lists, only as finely as this pool
     * needs. That costs less, but such work then has a longer path than it would on more cores. */
    bool coarse;
    bool reserved[3];
} cvy_profile_desc;

/* Host, between steps. Records each step from now on, and forgets earlier ones. `desc` may be null. */
CVY_API cvy_result cvy_profile_start_sized(cvy_world *world, const cvy_profile_desc *desc, size_t desc_size);
static inline cvy_result cvy_profile_start(cvy_world *world, const cvy_profile_desc *desc)
{
    return cvy_profile_start_sized(world, desc, sizeof *desc);
}

/* Host, between steps. Stops recording, and frees what was recorded. */
CVY_API cvy_result cvy_profile_stop(cvy_world *world);

/* A system in one frame, all its fixed steps together; or one sync point that had commands. Times are in
 * nanoseconds, here and below. */
typedef struct cvy_stage_profile {
    const char *name;
    cvy_system system; /* zero for a sync point */
    uint64_t work;     /* summed over the workers */
    uint64_t path;     /* its serial time, and one mean piece of each set of pieces that could run at once */
    uint64_t critical; /* the part of the frame's critical path that lies in it */
    uint64_t pieces;   /* into which its work could be cut */
    uint64_t commands; /* that a sync point took, applied or skipped */
    uint64_t reserved[3];
} cvy_stage_profile;

typedef struct cvy_frame_profile {
    uint64_t number;        /* steps recorded before this one */
    uint64_t duration;      /* from the step's start to its end */
    uint64_t work;          /* in systems and sync points, summed over the workers */
    uint64_t critical_path; /* the longest chain of work that must run in order */
    uint64_t idle;          /* workers * duration - work: waiting, and the scheduler's own time */
    uint64_t commands_applied, commands_skipped;
    uint64_t steals; /* in the whole pool */
    int workers;
    bool incomplete;                 /* memory ran out while it was recorded, so the figures are too low */
    const cvy_stage_profile *stages; /* in schedule order */
    size_t stage_count;
} cvy_frame_profile;

/* Reader, between steps. A kept frame, which is one cvy_world_step or cvy_group_step: age 0 is the latest.
 * Null past the oldest. Valid until the next step, or until the profiler is started or stopped. */
CVY_API const cvy_frame_profile *cvy_profile_frame(cvy_world *world, size_t age);

/* Where a view goes: to the file `path`, or to `write`, which returns false on failure and must not call
 * Covey. A null output is stdout. Views are UTF-8, whatever the names and the locale. */
typedef struct cvy_output {
    const char *path;
    bool (*write)(const char *text, size_t size, void *context);
    void *context;
} cvy_output;

/* An output for the length of one call: cvy_view_report(world, CVY_FILE("report.html")). */
#define CVY_FILE(path) CVY_LASTING_LITERAL_(cvy_output, {path, CVY_NULL_, CVY_NULL_})

/* Reader, between steps. The schedule, as text or as Graphviz DOT: order, sync points, fused chains, each
 * edge with its cause, and why a system runs on one worker. */
CVY_API cvy_result cvy_view_schedule(cvy_world *world, const cvy_output *output);
CVY_API cvy_result cvy_view_dot(cvy_world *world, const cvy_output *output);

/* Reader, between steps. An entity's name, components, tags and field values, as text. */
CVY_API cvy_result cvy_view_entity(cvy_world *world, cvy_entity entity, const cvy_output *output);

/* Reader, between steps. The kept frames as Chrome trace JSON, which Perfetto opens. */
CVY_API cvy_result cvy_view_trace(cvy_world *world, const cvy_output *output);

/* Reader, between steps. One self-contained HTML page of the schedule, the kept frames, the tables and a
 * bounded sample of the entities, with advice on what to fix. */
CVY_API cvy_result cvy_view_report(cvy_world *world, const cvy_output *output);

/* What the report is made of, for a server that shows a running world. docs/inspecting.md has the JSON. */
enum cvy_part {
    CVY_PART_PAGE,     /* the report's HTML with no world in it: it asks the explorer's HTTP API instead */
    CVY_PART_SCHEDULE, /* JSON: the systems, their order, and what each waits for and why */
    CVY_PART_TABLES,   /* JSON: the largest tables */
    CVY_PART_FRAMES,   /* JSON: the figures of the latest kept frames whose number is at least `frame` */
    CVY_PART_TIMELINE  /* JSON: the kept frame whose number is `frame` with its timeline, or null */
};

/* Reader, between steps. Writes one cvy_part. Only the last two read `frame`. None takes longer for there
 * being more entities in a table. */
CVY_API cvy_result cvy_view_part(cvy_world *world, enum cvy_part part, uint64_t frame,
                                 const cvy_output *output);

#ifdef __cplusplus
}
#endif

#endif
