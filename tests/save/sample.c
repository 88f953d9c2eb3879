/* The sample's hooks, systems and entities. The systems must survive any world that a file can describe. */
#include "save/sample.h"

#include <stdlib.h>
#include <string.h>

long sample_live_titles;
void *(*sample_allocate_title)(size_t count, size_t size) = calloc;

static Title title_of(const char *text, size_t length)
{
    Title title = length ? sample_allocate_title(length + 1, 1) : NULL;
    if (title) {
        memcpy(title, text, length);
    }
    sample_live_titles += title != NULL;
    return title;
}

static size_t title_length(const void *value)
{
    return *(const Title *)value ? strlen(*(const Title *)value) : 0;
}

Title sample_title(const char *text)
{
    return title_of(text, strlen(text));
}

void sample_title_copy(void *to, const void *from, void *context)
{
    (void)context;
    *(Title *)to = title_of(*(const Title *)from, title_length(from));
}

void sample_title_destroy(void *value, void *context)
{
    (void)context;
    sample_live_titles -= *(Title *)value != NULL;
    free(*(Title *)value);
}

size_t sample_title_save(const void *value, void *bytes, size_t capacity, void *context)
{
    (void)context;
    size_t length = title_length(value);
    if (length && length <= capacity) {
        memcpy(bytes, *(const Title *)value, length);
    }
    return length;
}

bool sample_title_load(void *value, const void *bytes, size_t size, void *context)
{
    (void)context;
    if (memchr(bytes, 0, size)) {
        return false;
    }
    *(Title *)value = title_of(bytes, size);
    return true;
}

static void note(cvy_batch *batch, uint64_t seen)
{
    Journal *journal = cvy_write_resource(batch, Journal);
    if (journal) {
        journal->digest = journal->digest * 1099511628211U + seen + 1;
    }
}

static void watch_shields(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        note(batch, batch->entities[i]);
    }
}

/* Runs first, so what it reads was left over from the frame before. */
static void listen(cvy_batch *batch)
{
    size_t count = 0;
    const Ping *pings = cvy_receive(batch, Ping, &count);
    for (size_t i = 0; i < count; i++) {
        note(batch, pings[i]);
    }
    const cvy_list *sightings = cvy_collected(batch, Sighting);
    cvy_range near = cvy_list_find(sightings, 1, 2);
    for (size_t i = near.begin; i < near.end; i++) {
        note(batch, ((const Sighting *)sightings->items)[i]);
    }
    const cvy_list *footprints = cvy_collected(batch, Footprint);
    for (size_t i = 0; i < footprints->count; i++) {
        note(batch, ((const Footprint *)footprints->items)[i]);
    }
}

static void drift(cvy_batch *batch)
{
    Place *places = cvy_write(batch, Place);
    for (size_t i = 0; i < batch->count; i++) {
        places[i].x = (int32_t)(((uint32_t)places[i].x + batch->tick) % 1000);
    }
}

static void churn(cvy_batch *batch)
{
    const Place *places = cvy_read(batch, Place);
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t x = (uint32_t)places[i].x;
        cvy_collect_by_key(batch, Sighting, x % 4, {x});
        if ((batch->first + i + batch->frame) % 3 == 0) {
            cvy_send(batch, Ping, {x});
            cvy_collect(batch, Footprint, {x + 1});
            cvy_defer_destroy(batch->commands, batch->entities[i]);
            cvy_defer_spawn(batch->commands, CVY_VALUE(Place, {(int32_t)(batch->frame % 100), 1}));
        }
    }
}

/* Leaves the shields alone in most frames, so that a lost change version shows. */
static void repair(cvy_batch *batch)
{
    Shield *shields = batch->frame % 4 == 2 ? cvy_write(batch, Shield) : NULL;
    for (size_t i = 0; shields && i < batch->count; i++) {
        shields[i]++;
    }
}

bool sample_create_systems(cvy_world *world)
{
    const cvy_system_desc systems[] = {
        {.name = "watch",
         .terms = CVY_TERMS(CVY_READ(Shield, CVY_CHANGED), CVY_WRITE_RESOURCE(Journal)),
         .each = watch_shields},
        {.name = "listen",
         .terms = CVY_TERMS(CVY_RECEIVE(Ping), CVY_READ_COLLECTED(Sighting), CVY_READ_COLLECTED(Footprint),
                            CVY_WRITE_RESOURCE(Journal)),
         .run = listen},
        {.name = "drift",
         .terms = CVY_TERMS(CVY_WRITE(Place), CVY_WITHOUT(Aim)),
         .each = drift,
         .group = cvy_group_create(world, &(cvy_group_desc){.name = "fixed", .fixed_dt = 0.025f})},
        {.name = "churn",
         .terms = CVY_TERMS(CVY_READ(Place), CVY_WITHOUT(Aim), CVY_SEND(Ping), CVY_COLLECT_BY_KEY(Sighting),
                            CVY_COLLECT(Footprint)),
         .each = churn},
        {.name = "repair", .terms = CVY_TERMS(CVY_WRITE(Shield)), .each = repair, .group = CVY_PRESENTATION},
    };
    bool made = true;
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
        made &= cvy_system_create(world, &systems[i]) != 0;
    }
    return made;
}

/* Padding is saved, so it must not be left to chance. */
static const Aim *make_aim(Aim *aim, uint8_t mode, cvy_entity target, const char *label)
{
    memset(aim, 0, sizeof *aim);
    aim->mode = mode;
    aim->target = target;
    memcpy(aim->label, label, strlen(label) + 1);
    return aim;
}

bool sample_spawn(cvy_world *world, size_t extra_entities)
{
    Aim aim;
    uint16_t stops[] = {10, 20, 30, 40, 50, 60};
    Journal journal = {.shielded = cvy_query_create(world, CVY_TERMS(CVY_READ(Shield), CVY_WITH(Aim)))};
    journal.chart = cvy_blob_acquire(world, SAMPLE_CHART, sizeof SAMPLE_CHART);
    journal.wreck = cvy_spawn(world, CVY_VALUE(Body, {7}), CVY_VALUE(Place, {0, 0}));
    journal.captain =
        cvy_spawn(world, CVY_VALUE(Place, {3, -4}), CVY_COPY(Aim, make_aim(&aim, 1, journal.wreck, "wreck")),
                  CVY_VALUE(Route, CVY_ITEMS(stops, 6)), CVY_VALUE(Shield, {100}),
                  CVY_VALUE(Title, {sample_title("Captain")}), CVY_VALUE(Cache, {99}), CVY_ZERO(Marked));
    journal.mate =
        cvy_spawn(world, CVY_VALUE(Place, {5, 6}), CVY_COPY(Aim, make_aim(&aim, 2, journal.captain, "up")),
                  CVY_VALUE(Route, CVY_ITEMS(stops, 2)), CVY_VALUE(Shield, {50}), CVY_ZERO(Title),
                  CVY_VALUE(Cache, {98}), CVY_ZERO(Marked));
    return journal.shielded && cvy_blob_acquire(world, SAMPLE_CHART, sizeof SAMPLE_CHART) &&
           !cvy_set_parent(world, journal.mate, journal.captain) &&
           !cvy_enable(world, journal.mate, Shield, false) &&
           !cvy_enable(world, journal.captain, Marked, false) && !cvy_destroy(world, journal.wreck) &&
           !cvy_spawn_many(world, extra_entities, NULL, CVY_VALUE(Place, {1, 1})) && cvy_spawn(world) &&
           !cvy_set_resource_from(world, Journal, &journal);
}

bool sample_step(cvy_world *world, int frames)
{
    bool stepped = true;
    for (int frame = 0; frame < frames; frame++) {
        stepped &= !cvy_world_step(world, SAMPLE_DT);
    }
    return stepped;
}

bool sample_build(cvy_world *world, size_t extra_entities, int frames)
{
    return sample_create_systems(world) && sample_spawn(world, extra_entities) && sample_step(world, frames);
}

static void keep_log(cvy_batch *batch)
{
    const cvy_reactions *venom = cvy_read_reactions(batch, Venom);
    const Venom *doses = venom->last_values;
    for (size_t i = 0; i < venom->removed_count; i++) {
        note(batch, venom->removed[i] + doses[i]);
    }
    const cvy_reactions *moorings = cvy_read_reactions(batch, Mooring);
    for (size_t i = 0; i < moorings->added_count; i++) {
        note(batch, moorings->added[i]);
    }
}

bool sample_create_harbour_systems(cvy_world *world)
{
    return cvy_system_create(world,
                             &(cvy_system_desc){.name = "log",
                                                .terms = CVY_TERMS(CVY_REACT(Venom), CVY_REACT(Mooring),
                                                                   CVY_WRITE_RESOURCE(Journal)),
                                                .run = keep_log});
}

bool sample_build_harbour(cvy_world *world)
{
    cvy_entity boats[4] = {0};
    const cvy_entity quay = cvy_spawn(world, CVY_VALUE(Nickname, {sample_title("Old quay")}));
    const bool stepped =
        quay && sample_create_harbour_systems(world) &&
        !cvy_spawn_many(world, 4, boats, CVY_VALUE(Venom, {3}), CVY_VALUE(Mooring, {quay})) &&
        cvy_query_create(world, CVY_TERMS(CVY_WHERE(Mooring, quay, quay), CVY_WHERE(Venom, value, 3),
                                          CVY_WITHOUT(Dazed))) &&
        sample_step(world, 1);
    /* The log has yet to read these changes. */
    const Mooring tow[] = {{boats[1]}, {boats[2]}};
    return stepped && !cvy_destroy(world, boats[3]) && !cvy_remove(world, boats[2], Venom) &&
           !cvy_add(world, boats[1], Dazed) && !cvy_append(world, boats[0], Towed, tow, 2) &&
           cvy_spawn(world, CVY_VALUE(Mooring, {boats[0]}));
}
