/* Lets a tool use a world without its errors becoming the program's. */
#include "world/world.h"

_Static_assert(sizeof(((cvy_outcome *)NULL)->message) == CVY_MESSAGE_SIZE, "a trap writes whole messages");

cvy_result cvy_world_try(cvy_world *world, void (*attempt)(cvy_world *world, void *context), void *context,
                         cvy_outcome *outcome)
{
    cvy_outcome unused;
    outcome = outcome ? outcome : &unused;
    outcome->memory = 0;
    outcome->message[0] = 0;
    /* The errors of a started step are the program's, so this waits for it before it sets the trap. */
    const cvy_result result = cvy_world_enter(world, CVY_NEED_VALUES, __func__);
    if (result) {
        return result;
    }
    if (!attempt) {
        return cvy_fail(&world->store.context, CVY_ERROR_ARGUMENT, "cvy_world_try was given no function");
    }
    cvy_error_trap trap = {
        .reporter = &world->store.context.failures.reporter,
        .outer = cvy_innermost_trap,
        .message = outcome->message,
    };
    const uint64_t bytes_before = cvy_bytes_on_thread;
    cvy_innermost_trap = &trap;
    attempt(world, context);
    cvy_innermost_trap = trap.outer;
    outcome->memory = (int64_t)(cvy_bytes_on_thread - bytes_before);
    return trap.code;
}
