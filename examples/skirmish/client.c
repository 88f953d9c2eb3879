/* Selects units and hears sounds. These systems run in mispredicted frames too, and are never rewound. */
#include "client.h"

#include "mirror.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct Client {
    Mirror mirror;
    cvy_query selected;
    uint64_t heard[SOUND_KIND_COUNT];
    const char *sounds_path;
    FILE *sounds;
};

/* A unit brings along everyone under its command, however indirectly. */
static void select_with_followers(cvy_entity unit, void *context)
{
    cvy_batch *batch = context;
    cvy_entity followers[MOST_SQUAD_UNITS];
    const size_t count =
        cvy_walk(cvy_read_index(batch, Follows, leader), unit, CVY_TO_HOLDERS, followers, MOST_SQUAD_UNITS);
    cvy_defer_add(batch->commands, unit, Selected);
    for (size_t i = 0; i < count && i < MOST_SQUAD_UNITS; i++) {
        cvy_defer_add(batch->commands, followers[i], Selected);
    }
}

static void select_units(cvy_batch *batch)
{
    size_t count = 0;
    const Drag *drags = cvy_receive(batch, Drag, &count);
    if (count > 0) {
        const Drag last = drags[count - 1];
        cvy_defer_remove_all(batch->commands, batch->queries[0], Selected);
        mirror_pick(cvy_write_resource(batch, Mirror), CLIENT_FACTION, last.from, last.to,
                    select_with_followers, batch);
    }
}

/* A game would start a voice for each. When a frame is run again, only the sounds that are new arrive. */
static void hear(cvy_batch *batch)
{
    static const char *const names[SOUND_KIND_COUNT] = {"shot", "death", "barrage"};
    Client *client = batch->context;
    size_t count = 0;
    const Sound *sounds = cvy_receive(batch, Sound, &count);

    for (size_t i = 0; i < count; i++) {
        client->heard[sounds[i].kind]++;
        if (client->sounds) {
            fprintf(client->sounds, "frame %" PRIu64 ": %s at %" PRId32 ", %" PRId32 " from %#" PRIx64 "\n",
                    batch->frame, names[sounds[i].kind], sounds[i].x, sounds[i].y, sounds[i].source);
        }
    }
}

Client *client_open(Example *example, cvy_world *world, const char *sounds_path)
{
    Client *client = calloc(1, sizeof *client);
    if (!client) {
        example_fail(example, "no memory for the client");
        return NULL;
    }
    client->sounds_path = sounds_path;
    if (sounds_path && !(client->sounds = fopen(sounds_path, "w"))) {
        example_fail(example, "cannot write \"%s\": %s", sounds_path, strerror(errno));
        free(client);
        return NULL;
    }

    mirror_open(&client->mirror, world);
    client->selected = cvy_query_create(world, CVY_TERMS(CVY_WITH(Selected)));
    /* A query locks Chipmunk's space, so picking counts as writing the mirror. */
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "select",
                                 .run = select_units,
                                 .terms = CVY_TERMS(CVY_RECEIVE(Drag), CVY_WRITE_RESOURCE(Mirror),
                                                    CVY_INDEX(Follows, leader)),
                                 .queries = CVY_QUERIES(client->selected),
                                 .group = CVY_PRESENTATION,
                                 .local = true,
                             });
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "hear",
                                 .run = hear,
                                 .terms = CVY_TERMS(CVY_RECEIVE(Sound)),
                                 .context = client,
                                 .group = CVY_PRESENTATION,
                                 .local = true,
                             });
    return client;
}

void client_print_summary(const Client *client, cvy_world *world)
{
    printf("selected: %zu\n", cvy_query_count(world, client->selected));
    printf("sounds: %" PRIu64 " shots, %" PRIu64 " deaths, %" PRIu64 " barrages\n", client->heard[SOUND_SHOT],
           client->heard[SOUND_DEATH], client->heard[SOUND_BARRAGE]);
    printf("mirror: %" PRIu64 " bodies added, %" PRIu64 " removed, equal to the world in %" PRIu64
           " frames\n",
           client->mirror.added, client->mirror.removed, client->mirror.checks);
}

void client_close(Client *client, Example *example)
{
    if (!client) {
        return;
    }
    if (client->sounds) {
        const bool unwritten = ferror(client->sounds);
        if (fclose(client->sounds) != 0 || unwritten) {
            example_fail(example, "cannot write \"%s\": %s", client->sounds_path, strerror(errno));
        }
    }
    mirror_close(&client->mirror);
    free(client);
}
