/* Saving to and loading from files, each test in a temporary folder of its own. */
#include "save/saved.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef _WIN32
#include <sys/resource.h>
#endif

typedef struct folder {
    char name[32], file[64];
} folder;

static folder folder_make(void)
{
#ifdef _WIN32
    folder made = {.name = "covey-save-XXXXXX"};
    assert_ok(mkdir(mktemp(made.name)));
#else
    folder made = {.name = "/tmp/covey-save-XXXXXX"};
    assert_non_null(mkdtemp(made.name));
#endif
    (void)snprintf(made.file, sizeof made.file, "%s/world.cvy", made.name);
    return made;
}

/* Fails if anything but the file was left behind. */
static void folder_remove(const folder *made)
{
    assert_ok(remove(made->file));
    assert_ok(rmdir(made->name));
}

static void assert_file_holds(const char *path, saved expected)
{
    char *bytes = malloc(expected.size + 1);
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    assert_int_equal(fread(bytes, 1, expected.size + 1, file), expected.size);
    assert_memory_equal(bytes, expected.bytes, expected.size);
    assert_ok(fclose(file));
    free(bytes);
}

SINGLE_TEST(a_file_holds_what_memory_would_and_loads)
{
    folder place = folder_make();
    fixture *source = fixture_open(1);
    assert_true(sample_build(source->world, 20000, 2) && sample_create_systems(world));
    saved expected = save(source->world);
    assert_ok(cvy_world_save(world, place.file));
    assert_ok(cvy_world_save(source->world, place.file));
    assert_file_holds(place.file, expected);
    assert_ok(cvy_world_load(world, place.file, SAMPLE_TYPES));
    assert_saves(world, expected);

    assert_ok(truncate(place.file, (long)expected.size + 1));
    assert_fails(test, cvy_world_load(world, place.file, NULL), CVY_ERROR_FORMAT, place.file, "goes on past");
    assert_ok(truncate(place.file, (long)expected.size - 1));
    assert_fails(test, cvy_world_load(world, place.file, NULL), CVY_ERROR_FORMAT, place.file, "truncated");
    assert_ok(truncate(place.file, 0));
    assert_fails(test, cvy_world_load(world, place.file, NULL), CVY_ERROR_FORMAT, place.file, "empty");
    free(expected.bytes);
    fixture_close(source);
    folder_remove(&place);
}

SINGLE_TEST(a_path_that_cannot_be_used_is_named)
{
    folder place = folder_make();
    assert_fails(test, cvy_world_load(world, place.file, NULL), CVY_ERROR_FILE, place.file);
    assert_fails(test, cvy_world_load(world, place.name, NULL), CVY_ERROR_FILE, place.name);
    assert_fails(test, cvy_world_save(world, place.name), CVY_ERROR_FILE, place.name, "regular");
    assert_ok(rmdir(place.name));
    assert_fails(test, cvy_world_save(world, place.file), CVY_ERROR_FILE, place.file);
}

SINGLE_TEST(a_full_disk_leaves_the_old_file_whole)
{
#ifdef _WIN32
    skip_if(true, "Windows has no limit on the size of a process's files");
#else
    skip_if(ON_EMSCRIPTEN, "Emscripten has no limit on the size of a process's files");
    folder place = folder_make();
    saved old = save(world);
    assert_ok(cvy_world_save(world, place.file));
    assert_true(sample_build(world, 1000, 0));
    struct rlimit limit;
    assert_ok(getrlimit(RLIMIT_FSIZE, &limit));
    void (*handler)(int) = signal(SIGXFSZ, SIG_IGN);
    assert_ok(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, limit.rlim_max}));
    cvy_result result = cvy_world_save(world, place.file);
    assert_ok(setrlimit(RLIMIT_FSIZE, &limit));
    (void)signal(SIGXFSZ, handler);
    assert_fails(test, result, CVY_ERROR_FILE, place.file);
    assert_file_holds(place.file, old);
    free(old.bytes);
    folder_remove(&place);
#endif
}

SINGLE_TEST(a_failed_allocation_leaves_the_old_file_whole)
{
    folder place = folder_make();
    saved old = save(world);
    assert_ok(cvy_world_save(world, place.file));
    assert_true(sample_build(world, 10, 2));
    size_t nth = 1;
    for (counting_allocator_fail_nth(&test->memory, nth); cvy_world_save(world, place.file);
         counting_allocator_fail_nth(&test->memory, ++nth)) {
        assert_error(test, CVY_ERROR_MEMORY, "saving");
        assert_file_holds(place.file, old);
    }
    assert_true(nth > 5);
    for (nth = 1, counting_allocator_fail_nth(&test->memory, nth); cvy_world_load(world, place.file, NULL);
         counting_allocator_fail_nth(&test->memory, ++nth)) {
        assert_error(test, CVY_ERROR_MEMORY, "memory");
    }
    counting_allocator_fail_nth(&test->memory, 0);
    assert_int_equal(cvy_world_frame(world), 2);
    free(old.bytes);
    folder_remove(&place);
}

SINGLE_TEST(saving_over_a_link_keeps_the_link_and_the_permissions)
{
#ifdef _WIN32
    skip_if(true, "Windows has neither POSIX's links nor its permissions");
#else
    folder place = folder_make();
    char link[64];
    (void)snprintf(link, sizeof link, "%s/link", place.name);
    assert_ok(cvy_world_save(world, place.file));
    assert_ok(chmod(place.file, 0600));
    assert_ok(symlink("world.cvy", link));
    assert_true(cvy_spawn(world));
    assert_ok(cvy_world_save(world, link));
    saved expected = save(world);
    assert_file_holds(place.file, expected);
    struct stat status;
    assert_ok(stat(place.file, &status));
    assert_int_equal(status.st_mode & 0777, 0600);
    assert_ok(remove(link));
    free(expected.bytes);
    folder_remove(&place);
#endif
}
