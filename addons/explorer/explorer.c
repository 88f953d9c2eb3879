/* The public calls, the table of paths, and the control of time. */
#include "explorer.h"

#include <stdio.h>
#include <string.h>

/* While the world runs, requests that are not urgent get this share of the host's time, beyond any that it
 * offers. They cannot save up more than a small part of a frame, nor be put off for long by one debt. */
#define TIME_SHARE 0.015
#define MOST_CREDIT_SECONDS 0.004
#define MOST_DEBT_SECONDS (3 * TIME_SHARE)
#define MOST_WAIT_SECONDS 86400.0

enum {
    DEFAULT_REWIND_FRAMES = 600,
    MOST_STEPS = 100000
};

static void get_status(cvy_explorer *explorer, cvx_request *request)
{
    cvy_world *world = explorer->world;
    /* clang-format off */
    cvx_answer(request, json_pack("{so sI sI sb sI sb sI so sI so}",
        "name", cvx_text(cvy_world_name(world)),
        "frame", (json_int_t)cvy_world_frame(world),
        "entities", (json_int_t)cvy_world_count(world),
        "paused", explorer->is_paused,
        "steps", (json_int_t)explorer->steps,
        "editable", explorer->allows_edits,
        "revision", (json_int_t)explorer->revision,
        "pausedBy", explorer->paused_by ? json_integer((json_int_t)explorer->paused_by) : json_null(),
        "changes", (json_int_t)explorer->last_change,
        "rewind", cvx_rewind_json(&explorer->rewind)));
    /* clang-format on */
}

static void set_pause(cvy_explorer *explorer, bool is_paused, uint64_t steps)
{
    explorer->is_paused = is_paused;
    explorer->steps = steps;
    explorer->paused_by = 0;
}

static void switch_rewind(cvy_explorer *explorer, cvx_request *request, bool on)
{
    cvx_rewind *rewind = &explorer->rewind;
    if (on && !rewind->frames) {
        cvx_refuse(request, CVX_FORBIDDEN, "the program has given the explorer no memory for rewinding");
    } else if (on != rewind->is_on) {
        cvx_rewind_forget(rewind, explorer->world);
        rewind->is_on = on;
        cvx_rewind_keep(rewind, explorer->world);
    }
}

static void post_time(cvy_explorer *explorer, cvx_request *request)
{
    uint64_t number = 0;
    bool flag = false;
    const char *order = json_object_size(request->arguments) == 1
                            ? json_object_iter_key(json_object_iter(request->arguments))
                            : "";
    if (strcmp(order, "paused") == 0 && cvx_flag_argument(request, order, &flag)) {
        set_pause(explorer, flag, 0);
    } else if (strcmp(order, "step") == 0 && cvx_number_argument(request, order, MOST_STEPS, &number)) {
        set_pause(explorer, true, explorer->steps + number);
    } else if (strcmp(order, "seek") == 0 && cvx_number_argument(request, order, INT64_MAX, &number) &&
               cvx_rewind_seek(&explorer->rewind, explorer->world, request, number)) {
        set_pause(explorer, true, 0);
        explorer->frame = cvy_world_frame(explorer->world);
        explorer->revision++;
        cvx_collect_changes(explorer, "restore");
    } else if (strcmp(order, "rewind") == 0 && cvx_flag_argument(request, order, &flag)) {
        switch_rewind(explorer, request, flag);
    } else {
        cvx_refuse(request, CVX_BAD_REQUEST, "the request needs one of paused, step, seek and rewind");
    }
    get_status(explorer, request);
}

static const cvx_route routes[] = {
    {"GET", "/", cvx_get_page, true},
    {"GET", "/api/status", get_status, true},
    {"GET", "/api/entities", cvx_get_entities, false},
    {"GET", "/api/entity", cvx_get_entity, false},
    {"GET", "/api/resources", cvx_get_resources, false},
    {"GET", "/api/types", cvx_get_types, false},
    {"GET", "/api/tables", cvx_get_tables, false},
    {"GET", "/api/schedule", cvx_get_schedule, false},
    {"GET", "/api/frames", cvx_get_frames, false},
    {"GET", "/api/timeline", cvx_get_timeline, false},
    {"GET", "/api/watches", cvx_get_watches, false},
    {"POST", "/api/time", post_time, true},
    {"POST", "/api/edit", cvx_post_edit, true},
    {"POST", "/api/watch", cvx_post_watch, true},
    {"POST", "/api/unwatch", cvx_post_unwatch, true},
    {0},
};

void cvx_note_edit(cvy_explorer *explorer)
{
    explorer->revision++;
    cvx_collect_changes(explorer, "explorer");
    cvx_rewind_keep(&explorer->rewind, explorer->world);
}

/* Catches up with what the host has done since the last poll. */
static void observe(cvy_explorer *explorer)
{
    const uint64_t frame = cvy_world_frame(explorer->world);
    cvx_collect_changes(explorer, NULL);
    if (explorer->has_let_step || frame != explorer->frame) {
        explorer->has_seen_step |= frame != explorer->frame;
        explorer->frame = frame;
        explorer->revision++;
        cvx_rewind_keep(&explorer->rewind, explorer->world);
        cvx_tend_profiler(explorer);
    }
}

typedef struct answering {
    cvy_explorer *explorer;
    cvx_request *request;
} answering;

static void attempt_answer(cvy_world *world, void *context)
{
    (void)world;
    const answering *self = context;
    self->request->route->answer(self->explorer, self->request);
}

/* Whatever the world refuses becomes the request's failure, and never the host's. */
static void answer(cvy_explorer *explorer, cvx_request *request)
{
    cvy_outcome outcome;
    const double start = cvx_seconds_now();
    const locale_t host_locale = uselocale(explorer->plain_locale);
    const cvy_result result =
        cvy_world_try(explorer->world, attempt_answer, &(answering){explorer, request}, &outcome);
    uselocale(host_locale);
    if (result != CVY_OK) {
        cvx_refuse(request, result == CVY_ERROR_MEMORY ? CVX_NO_MEMORY : CVX_BAD_REQUEST, "%s",
                   *outcome.message ? outcome.message : cvy_result_text(result));
    }
    request->seconds = cvx_seconds_now() - start;
    cvx_server_give_back(explorer->server, request);
}

static bool may_step(const cvy_explorer *explorer)
{
    return !explorer->is_paused || explorer->steps > 0;
}

static double clamp(double number, double least, double most)
{
    return number > most ? most : number > least ? number : least;
}

/* Once the host's spare time is over, it answers no more requests than could have been waiting then, so that
 * a busy client cannot keep it here. */
static void serve(cvy_explorer *explorer, double seconds)
{
    double now = cvx_seconds_now();
    const double deadline = now + seconds;
    const bool was_stopped = !may_step(explorer);
    explorer->credit = clamp(explorer->credit + (now - explorer->credited) * TIME_SHARE, -MOST_DEBT_SECONDS,
                             MOST_CREDIT_SECONDS);
    explorer->credited = now;

    for (size_t late = 0; late < CVX_SERVER_THREADS && !(was_stopped && may_step(explorer));) {
        const bool is_in_debt = may_step(explorer) && explorer->credit < 0;
        cvx_request *request = cvx_server_take(explorer->server, is_in_debt, deadline);
        if (!request) {
            return;
        }
        const double start = cvx_seconds_now();
        explorer->last_request = start;
        answer(explorer, request);
        now = cvx_seconds_now();
        if (now >= deadline) {
            late++;
            const double taken = may_step(explorer) ? now - (start > deadline ? start : deadline) : 0;
            explorer->credit = clamp(explorer->credit - taken, -MOST_DEBT_SECONDS, MOST_CREDIT_SECONDS);
        }
    }
}

bool cvy_explorer_poll(cvy_explorer *explorer, double seconds)
{
    if (!explorer) {
        return true;
    }
    observe(explorer);
    if (seconds > 0 || cvx_server_has_requests(explorer->server)) {
        serve(explorer, clamp(seconds, 0, MOST_WAIT_SECONDS));
    }
    explorer->has_let_step = may_step(explorer);
    explorer->steps -= explorer->steps > 0;
    return explorer->has_let_step;
}

static bool read_desc(cvy_explorer_desc *ours, const void *theirs, size_t size, cvx_request *outcome)
{
    if (theirs) {
        memcpy(ours, theirs, size < sizeof *ours ? size : sizeof *ours);
    }
    for (size_t i = offsetof(cvy_explorer_desc, reserved); theirs && i < size; i++) {
        if (((const char *)theirs)[i]) {
            return cvx_refuse(outcome, CVX_BAD_REQUEST, "its descriptor is newer than this library");
        }
    }
    if (ours->port < 0 || ours->port > UINT16_MAX) {
        return cvx_refuse(outcome, CVX_BAD_REQUEST, "the port %d is not from 0 to 65535", ours->port);
    }
    if (ours->rewind_frames > CVY_MAX_REWIND_FRAMES) {
        return cvx_refuse(outcome, CVX_BAD_REQUEST, "its rewind_frames is more than CVY_MAX_REWIND_FRAMES");
    }
    ours->rewind_frames = ours->rewind_frames ? ours->rewind_frames : DEFAULT_REWIND_FRAMES;
    return true;
}

static void free_explorer(cvy_explorer *explorer)
{
    if (explorer && explorer->plain_locale) {
        freelocale(explorer->plain_locale);
    }
    free(explorer ? explorer->rewind.frames : NULL);
    free(explorer);
}

static bool open_explorer(cvy_explorer *explorer, const cvy_explorer_desc *desc, cvx_request *outcome)
{
    explorer->allows_edits = desc->allow_edits;
    explorer->is_paused = desc->paused;
    explorer->plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    explorer->rewind = (cvx_rewind){
        .frames = desc->rewind_bytes ? calloc(desc->rewind_frames, sizeof(cvx_kept_frame)) : NULL,
        .most_frames = desc->rewind_frames,
        .limit = (int64_t)(desc->rewind_bytes > INT64_MAX / 2 ? INT64_MAX / 2 : desc->rewind_bytes),
        .is_on = desc->rewind_bytes > 0,
    };
    if (!explorer->plain_locale || (desc->rewind_bytes && !explorer->rewind.frames)) {
        return cvx_refuse_memory(outcome);
    }
    explorer->server = cvx_server_start(desc, routes, outcome);
    return explorer->server != NULL;
}

cvy_explorer *cvy_explorer_create_sized(cvy_world *world, const cvy_explorer_desc *desc, size_t desc_size)
{
    cvx_request outcome = {.status = CVX_OK};
    cvy_explorer_desc ours = {0};
    cvy_explorer *explorer = world ? calloc(1, sizeof *explorer) : NULL;
    if (!explorer) {
        cvx_refuse_memory(&outcome);
    }
    if (!explorer || !read_desc(&ours, desc, desc_size, &outcome) ||
        !open_explorer(explorer, &ours, &outcome)) {
        char message[sizeof outcome.error + 64];
        (void)snprintf(message, sizeof message, "the explorer cannot start: %s", outcome.error);
        cvy_world_fail(world, message);
        free_explorer(explorer);
        return NULL;
    }
    explorer->world = world;
    explorer->frame = cvy_world_frame(world);
    /* So the first poll keeps the world as the host has prepared it by then. */
    explorer->has_let_step = true;
    return explorer;
}

const char *cvy_explorer_url(const cvy_explorer *explorer)
{
    return explorer ? cvx_server_url(explorer->server) : "";
}

bool cvy_explorer_destroy(cvy_explorer *explorer)
{
    if (!explorer) {
        return true;
    }
    const bool has_stopped = cvx_server_stop(explorer->server);
    while (explorer->watch_count) {
        cvx_stop_watch(explorer, explorer->watch_count - 1);
    }
    cvx_rewind_forget(&explorer->rewind, explorer->world);
    if (explorer->owns_profiler) {
        cvy_profile_stop(explorer->world);
    }
    free_explorer(explorer);
    return has_stopped;
}
