/* Runs the battle of simulation.c on Covey's own threads. */
#include "battle/example.h"

int main(int argc, char **argv)
{
    Example example =
        battle_example("battle", "Two teams find targets through a grid, shoot, wound and die.");
    example_parse(&example, argc, argv);
    return example_run(&example);
}
