/* cvy_get and cvy_lookup are inline, so a program that was built with release 1.0 reads the library's memory
 * as that release laid it out. It must still find every value, and none that is absent. */
#include <covey/covey.h>

#include <stdio.h>

typedef struct Link {
    cvy_entity previous;
    int64_t number;
} Link;
CVY_COMPONENT(Link);

static void look_back(cvy_batch *batch)
{
    const Link *links = cvy_read(batch, Link);
    for (size_t i = 0; i < batch->count; i++) {
        const Link *previous = cvy_lookup(batch, links[i].previous, Link);
        *(int *)batch->context += previous && previous->number == links[i].number - 1;
    }
}

int main(void)
{
    int looked_up = 0, got = 0;
    cvy_world *world = cvy_world_create(&(cvy_world_desc){.workers = 1});
    cvy_entity previous = cvy_spawn(world);
    for (int i = 0; i < 100; i++) {
        const Link *link = cvy_get(world, previous, Link);
        got += link && link->number == i - 1;
        previous = cvy_spawn(world, CVY_VALUE(Link, {previous, i}));
    }
    cvy_system_create(world, &(cvy_system_desc){.terms = CVY_TERMS(CVY_READ(Link), CVY_LOOKUP(Link)),
                                                .each = look_back,
                                                .context = &looked_up});
    const cvy_result result = cvy_world_step(world, 1);
    cvy_world_destroy(world);
    printf("of 99 values, cvy_get found %d and cvy_lookup %d\n", got, looked_up);
    return result || got != 99 || looked_up != 99;
}
