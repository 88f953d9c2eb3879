/* Loads the old game. */
#include "versions/patches.h"

#include <string.h>

old_game old_game_handles(void)
{
    fixture *source = fixture_open(1);
    const old_game game = build_old_game(source->world);
    fixture_close(source);
    return game;
}

cvy_result load_patched(cvy_world *world, const cvy_type *type)
{
    const cvy_type *types[] = {type, strcmp(type->name, "Note") != 0 ? CVY_TYPE(Note) : type};
    return cvy_world_load(world, VERSION_TESTS_FOLDER "/old-game.cvy", &(cvy_types){types, COUNT_OF(types)});
}

void expect_warnings(fixture *test, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t found = 0;
        for (size_t k = 0; k < test->errors.count && k < ERRORS_KEPT; k++) {
            const char *message = test->errors.entries[k].message;
            found += strstr(message, words[2 * i]) && strstr(message, words[2 * i + 1]);
        }
        if (found != 1) {
            fail_msg("%zu warnings say \"%s\" and \"%s\"", found, words[2 * i], words[2 * i + 1]);
        }
    }
    ERROR_LOG_EXPECT(&test->errors, count, count, CVY_WARNING, NULL);
}

int32_t amount_of(cvy_world *world, cvy_entity entity, const cvy_type *type)
{
    const Amount *amount = cvy_get_type(world, entity, type);
    assert_non_null(amount);
    return amount ? amount->value : 0;
}
