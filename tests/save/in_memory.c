/* Makes and compares saved worlds. */
#include "save/in_memory.h"

#include <stdlib.h>
#include <string.h>

saved save(cvy_world *world)
{
    size_t size = cvy_world_save_memory(world, NULL, 0);
    assert_true(size);
    saved file = {malloc(size ? size : 1), size};
    assert_int_equal(cvy_world_save_memory(world, file.bytes, size), size);
    return file;
}

saved saved_copy(const void *bytes, size_t size)
{
    return (saved){memcpy(malloc(size ? size : 1), bytes, size), size};
}

cvy_result transfer(cvy_world *from, cvy_world *to, const cvy_types *types)
{
    saved file = save(from);
    cvy_result result = cvy_world_load_memory(to, file.bytes, file.size, types);
    free(file.bytes);
    return result;
}

void assert_saves(cvy_world *world, saved expected)
{
    saved file = save(world);
    assert_int_equal(file.size, expected.size);
    assert_memory_equal(file.bytes, expected.bytes, file.size);
    free(file.bytes);
}
