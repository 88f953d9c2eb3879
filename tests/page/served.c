/* Serves to live.test.js what skirmish lacks: a million entities, an enum, a switch, a long buffer and a
 * hostile name. It runs until it is killed. Usage: served edit|look COUNT NAME */
#include <covey/covey.h>
#include <covey/explorer.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int32_t stance;
    bool alert;
} Sentry;
CVY_COMPONENT(Sentry, .kind = CVY_ENABLEABLE,
              .fields = CVY_FIELDS(CVY_FIELD(Sentry, stance, CVY_I32), CVY_FIELD(Sentry, alert, CVY_BOOL)),
              .details = CVY_DETAILS(CVY_ENUM(stance, {"idle", 0}, {"attack", 5})));
CVY_BUFFER(Route, int32_t, 2, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_I32)));
CVY_TAG(Dust);

static void rest(cvy_batch *batch)
{
    (void)batch;
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        return 2;
    }
    cvy_world *world = cvy_world_create(&(cvy_world_desc){.name = argv[3], .workers = 1});
    const cvy_entity sentry = cvy_spawn(world, CVY_ZERO(Sentry));
    cvy_set_name(world, sentry, argv[3]);
    const cvy_entity scout = cvy_spawn(world);
    for (int32_t i = 0; i < 300; i++) {
        cvy_append(world, scout, Route, &i, 1);
    }
    cvy_spawn_many(world, strtoul(argv[2], NULL, 10), NULL, CVY_ZERO(Dust));
    cvy_system_create(world, &(cvy_system_desc){.name = argv[3], .run = rest});

    cvy_explorer *explorer =
        cvy_explorer_create(world, &(cvy_explorer_desc){.allow_edits = strcmp(argv[1], "edit") == 0});
    if (!explorer) {
        return 1;
    }
    printf("explore at %s\n", cvy_explorer_url(explorer));
    (void)fflush(stdout);
    while (!cvy_explorer_poll(explorer, 1.0 / 60) || cvy_world_step(world, 1) == CVY_OK) {
    }
    return 1;
}
