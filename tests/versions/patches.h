/* Declares a later version of a type, and loads the old game with it. */
#ifndef COVEY_TESTS_VERSIONS_PATCHES_H
#define COVEY_TESTS_VERSIONS_PATCHES_H

#include "save/in_memory.h"
#include "versions/old_game.h"

#define VERSION_OF(called, T, ...)                                                                           \
    (&(const cvy_type){.descriptor_size = sizeof(cvy_type),                                                  \
                       .name = (called),                                                                     \
                       .size = sizeof(T),                                                                    \
                       .alignment = _Alignof(T),                                                             \
                       __VA_ARGS__})
#define TAG_NAMED(called, ...)                                                                               \
    (&(const cvy_type){.descriptor_size = sizeof(cvy_type), .name = (called), __VA_ARGS__})

/* The handles that the file has. */
old_game old_game_handles(void);

/* Loads the file with one type changed. */
cvy_result load_patched(cvy_world *world, const cvy_type *type);

/* Asserts that the log holds one warning for each pair of words, in any order, and empties it. */
#define assert_warnings(test, ...)                                                                           \
    expect_warnings(test, (const char *const[]){__VA_ARGS__},                                                \
                    COUNT_OF(((const char *const[]){__VA_ARGS__})) / 2)
void expect_warnings(fixture *test, const char *const *words, size_t count);

/* The value of a type that is laid out as an Amount. */
int32_t amount_of(cvy_world *world, cvy_entity entity, const cvy_type *type);

#endif
