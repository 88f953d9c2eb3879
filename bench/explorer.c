/* What the explorer costs the battle example: with no client, and with one that asks what an open page asks.
 * The host steps as fast as it can and offers the explorer no spare time, which is the worst case. */
#include "scene.h"

#include <covey/explorer.h>

#include <civetweb.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    TICK_NANOSECONDS = 250000000, /* STATUS_PERIOD in src/inspect/page/source.js */
    /* A round with a page lasts about a second, so that the page refreshes in each. */
    ENTITY_FRAMES_IN_ROUND = 10000000
};

typedef enum tab {
    NO_PAGE,
    ENTITIES_TAB,
    TIMELINE_TAB
} tab;

typedef struct page_request {
    const char *target; /* if it ends with '=', the number of the first new frame follows */
    unsigned period;    /* in ticks */
} page_request;

/* The entities' tab has a selected entity, whose referrers are sought in the whole world. */
static const page_request *const requests_of[] = {
    [ENTITIES_TAB] = (const page_request[]){{"status", 1},
                                            {"frames?standby=1", 8},
                                            {"entities?offset=0&limit=100", 2},
                                            {"entity?id=0", 2},
                                            {"entities?refers=0&offset=0&limit=20", 2},
                                            {"watches?after=0", 2},
                                            {"types", 20},
                                            {0}},
    [TIMELINE_TAB] =
        (const page_request[]){
            {"status", 1}, {"frames?standby=1", 8}, {"frames?since=", 2}, {"schedule", 8}, {0}},
};

typedef struct explored {
    bench_load load;
    cvy_world *world;
    cvy_explorer *explorer; /* null on the side that has none */
    size_t frames;          /* in a round */
    pthread_t page;
    unsigned long long recorded;                     /* the page's thread alone uses it */
    atomic_bool was_answered, is_closing, is_closed; /* they publish nothing */
} explored;

static void ask(explored *self, const char *target)
{
    const char *url = cvy_explorer_url(self->explorer);
    const bool wants_new_frames = target[strlen(target) - 1] == '=';
    char since[24] = "", text[4096];
    if (wants_new_frames)
        snprintf(since, sizeof since, "%llu", self->recorded);
    struct mg_connection *connection =
        mg_download("127.0.0.1", (int)strtol(strrchr(url, ':') + 1, NULL, 10), 0, text, sizeof text,
                    "GET /api/%s%s HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer %s\r\n\r\n", target,
                    since, strchr(url, '=') + 1);
    bench_require(connection, text);
    /* The selected entity may have fallen, and the other side's turn may outlast the server's patience. */
    const int status = mg_get_response_info(connection)->status_code;
    bench_require(status == 200 || status == 503 || (status == 404 && strstr(target, "=0")), target);
    for (int size; (size = mg_read(connection, text, sizeof text - 1)) > 0;) {
        static const char member[] = "{\"recorded\":";
        text[size] = 0;
        if (wants_new_frames && strncmp(text, member, strlen(member)) == 0)
            self->recorded = strtoull(text + strlen(member), NULL, 10);
    }
    mg_close_connection(connection);
    if (status == 200)
        self->was_answered = true;
}

/* During the other side's turn it waits for an answer, and so takes no time from that side. */
static void *browse(void *state)
{
    explored *self = state;
    for (unsigned tick = 0; !self->is_closing; tick++) {
        for (const page_request *request = requests_of[self->load.variant]; request->target; request++)
            if (tick % request->period == 0)
                ask(self, request->target);
        nanosleep(&(struct timespec){.tv_nsec = TICK_NANOSECONDS}, NULL);
    }
    self->is_closed = true;
    return NULL;
}

static void *create_plain(const bench_load *load)
{
    explored *self = bench_array(1, sizeof *self);
    self->load = *load;
    self->world = covey_battle.create(load);
    self->frames = load->variant == NO_PAGE || load->quick ? 1 : ENTITY_FRAMES_IN_ROUND / load->entities;
    return self;
}

static void *create_explored(const bench_load *load)
{
    explored *self = create_plain(load);
    self->explorer = cvy_explorer_create(self->world, &(cvy_explorer_desc){.allow_edits = true});
    bench_require(load->variant == NO_PAGE || pthread_create(&self->page, NULL, browse, self) == 0,
                  "starting the page's thread");
    return self;
}

static void run(void *state)
{
    explored *self = state;
    for (size_t frame = 0; frame < self->frames; frame++)
        if (!self->explorer || cvy_explorer_poll(self->explorer, 0))
            cvy_world_step(self->world, BENCH_DT);
}

static uint64_t checksum(void *state)
{
    return cvy_world_hash(((explored *)state)->world);
}

static void destroy(void *state)
{
    explored *self = state;
    if (self->explorer && self->load.variant != NO_PAGE) {
        bench_require(self->load.quick || self->was_answered, "the page got no answer");
        for (self->is_closing = true; !self->is_closed;)
            cvy_explorer_poll(self->explorer, 0.01);
        pthread_join(self->page, NULL);
    }
    cvy_explorer_destroy(self->explorer);
    cvy_world_destroy(self->world);
    bench_release(self);
}

static const bench_side with_explorer = {
    .name = "Covey", .create = create_explored, .run = run, .checksum = checksum, .destroy = destroy};
static const bench_side without = {
    .name = "no explorer", .create = create_plain, .run = run, .checksum = checksum, .destroy = destroy};

static void list_row(bench_suite *suite, const char *name, tab open, size_t entities)
{
    const bench_row row = {.name = name,
                           .load = {.entities = entities, .variant = (int)open},
                           .ours = &with_explorer,
                           .unit = open == NO_PAGE ? BENCH_US : BENCH_MS,
                           .whole_runs = open != NO_PAGE};
    bench_add_at(suite, row, 1, &without, open == NO_PAGE ? 1.01 : 1.05);
}

void bench_list_explorer(bench_suite *suite)
{
    list_row(suite, "explorer-idle", NO_PAGE, 1000);
    list_row(suite, "explorer-idle", NO_PAGE, 100000);
    list_row(suite, "explorer-entities", ENTITIES_TAB, 1000);
    list_row(suite, "explorer-entities", ENTITIES_TAB, 1000000);
    list_row(suite, "explorer-timeline", TIMELINE_TAB, 1000);
    list_row(suite, "explorer-timeline", TIMELINE_TAB, 100000);
}
