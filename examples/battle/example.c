/* Connects the battle's simulation to the frame that all examples share. */
#include "battle/example.h"

#include "battle/simulation.h"

#include <inttypes.h>
#include <stdio.h>

static void create_systems(cvy_world *world, Example *example)
{
    (void)example;
    battle_create_systems(world);
}

static void spawn(cvy_world *world, Example *example)
{
    battle_spawn(world, example->entities, example->seed);
}

static void print_score(cvy_world *world, Example *example)
{
    (void)example;
    const Score *score = cvy_get_resource(world, Score);
    printf("fallen: %" PRIu64 " red, %" PRIu64 " blue\n", score->fallen[0], score->fallen[1]);
}

Example battle_example(const char *name, const char *about)
{
    return (Example){
        .name = name,
        .about = about,
        .landmark = CVY_TYPE(Battlefield),
        .create_systems = create_systems,
        .spawn = spawn,
        .finish = print_score,
        .entities = 20000,
        .frames = 200,
        .seed = 1,
    };
}
