/* What a save does to the file that it replaces, and to that file's folder. The program is linked so that
 * every fsync comes here first. */
#include "support/suite.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns zero to let the fsync go on, or an errno. */
static int (*before_fsync)(bool of_folder);

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the linker names these */
int __real_fsync(int file);
int __wrap_fsync(int file);

int __wrap_fsync(int file)
{
    struct stat status;
    const int error = before_fsync && fstat(file, &status) == 0 ? before_fsync(S_ISDIR(status.st_mode)) : 0;
    errno = error;
    return error ? -1 : __real_fsync(file);
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

static char folder[32];

static void enter_new_folder(void)
{
    before_fsync = NULL;
    (void)snprintf(folder, sizeof folder, "/tmp/covey-replace-XXXXXX");
    assert_non_null(mkdtemp(folder));
    assert_ok(chdir(folder));
}

/* Fails unless the folder holds just these. */
#define remove_folder_with(...) remove_folder((const char *const[]){__VA_ARGS__, NULL})
static void remove_folder(const char *const *names)
{
    for (; *names; names++) {
        assert_ok(remove(*names));
    }
    assert_ok(chdir("/"));
    assert_ok(rmdir(folder));
}

static size_t count_files(void)
{
    DIR *listing = opendir(".");
    size_t count = 0;
    while (listing && readdir(listing)) {
        count++;
    }
    assert_true(listing && closedir(listing) == 0);
    return count - 2;
}

static struct stat status_of(const char *path)
{
    struct stat status;
    assert_ok(lstat(path, &status));
    return status;
}

static size_t entities_in(const char *path)
{
    fixture *reader = fixture_open(1);
    assert_ok(cvy_world_load(reader->world, path, NULL));
    const size_t count = cvy_world_count(reader->world);
    fixture_close(reader);
    return count;
}

SINGLE_TEST(links_to_a_file_that_is_yet_to_be_made_stay_links)
{
    enter_new_folder();
    assert_ok(mkdir("saves", 0700));
    assert_ok(symlink("saves/latest", "link"));
    assert_ok(symlink("slot", "saves/latest"));
    assert_ok(cvy_world_save(world, "link"));
    assert_true(S_ISLNK(status_of("link").st_mode) && S_ISLNK(status_of("saves/latest").st_mode));
    assert_int_equal(entities_in("saves/slot"), 0);

    assert_ok(symlink("loop", "loop"));
    assert_fails(test, cvy_world_save(world, "loop"), CVY_ERROR_FILE, "loop", strerror(ELOOP));
    remove_folder_with("loop", "link", "saves/latest", "saves/slot", "saves");
}

SINGLE_TEST(the_umask_shapes_a_new_file_and_an_old_one_keeps_its_mode_and_owner)
{
    skip_if(ON_EMSCRIPTEN, "Emscripten ignores the umask");
    enter_new_folder();
    const mode_t old_mask = umask(027);
    assert_ok(cvy_world_save(world, "slot"));
    assert_int_equal(status_of("slot").st_mode & 0777U, 0640);
    assert_ok(chmod("slot", 0666));
    if (geteuid() == 0) {
        assert_ok(chown("slot", 1234, 5678));
    }
    const struct stat before = status_of("slot");
    assert_ok(cvy_world_save(world, "slot"));
    const struct stat after = status_of("slot");
    assert_int_equal(after.st_mode, before.st_mode);
    assert_int_equal(after.st_uid, before.st_uid);
    assert_int_equal(after.st_gid, before.st_gid);
    umask(old_mask);
    remove_folder_with("slot");
}

SINGLE_TEST(a_name_may_be_as_long_as_the_file_system_allows)
{
    enter_new_folder();
    char name[5000] = "";
    memset(name, 'n', 255);
    assert_ok(cvy_world_save(world, name));
    assert_ok(cvy_world_save(world, name));
    memset(name, 'n', sizeof name - 1);
    assert_fails(test, cvy_world_save(world, name), CVY_ERROR_FILE, strerror(ENAMETOOLONG));
    name[255] = '\0';
    remove_folder_with(name);
}

static char flushes[8];

/* A letter for each flush: upper case once the save has its name. */
static int note_flush(bool of_folder)
{
    flushes[strlen(flushes)] = (access("slot", F_OK) == 0 ? "FD" : "fd")[of_folder];
    return 0;
}

SINGLE_TEST(the_file_is_flushed_before_it_is_renamed_and_the_folder_after)
{
    enter_new_folder();
    before_fsync = note_flush;
    assert_ok(cvy_world_save(world, "slot"));
    assert_string_equal(flushes, "fD");
    remove_folder_with("slot");
}

static int fail_for_file(bool of_folder)
{
    return of_folder ? 0 : EIO;
}

static int fail_for_folder(bool of_folder)
{
    return of_folder ? EIO : 0;
}

SINGLE_TEST(a_failed_flush_is_an_error_before_the_rename_and_a_warning_after)
{
    enter_new_folder();
    assert_ok(cvy_world_save(world, "slot"));
    assert_true(cvy_spawn(world));
    before_fsync = fail_for_file;
    assert_fails(test, cvy_world_save(world, "slot"), CVY_ERROR_FILE, "slot", strerror(EIO));
    assert_int_equal(entities_in("slot"), 0);
    before_fsync = fail_for_folder;
    assert_ok(cvy_world_save(world, "slot"));
    assert_error(test, CVY_WARNING, "slot", "power cut", strerror(EIO));
    assert_int_equal(entities_in("slot"), 1);
    remove_folder_with("slot");
}

static int die(bool of_folder)
{
    (void)of_folder;
    return raise(SIGKILL);
}

SINGLE_TEST(a_save_removes_what_killed_saves_left)
{
    skip_if(ON_EMSCRIPTEN, "Emscripten has no fork");
    enter_new_folder();
    assert_ok(cvy_world_save(world, "slot"));
    assert_true(cvy_spawn(world));
    for (int round = 0; round < 4; round++) {
        const pid_t child = fork();
        if (!child) {
            before_fsync = die;
            _exit(cvy_world_save(world, round % 2 ? "slot" : "other") != CVY_OK);
        }
        int status = 0;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_true(WIFSIGNALED(status));
        assert_int_equal(count_files(), 2);
    }
    assert_int_equal(entities_in("slot"), 0);
    assert_ok(cvy_world_save(world, "slot"));
    remove_folder_with("slot");
}

static fixture *nested;

static int save_again_and_die(bool of_folder)
{
    (void)of_folder;
    const pid_t child = fork();
    if (!child) {
        before_fsync = die;
        _exit(cvy_world_save(nested->world, "other") != CVY_OK);
    }
    before_fsync = NULL;
    assert_int_equal(waitpid(child, NULL, 0), child);
    return 0;
}

/* The killed save's file has the second number, and the first is free again. */
SINGLE_TEST(a_save_removes_what_a_save_left_that_was_killed_beside_another)
{
    skip_if(ON_EMSCRIPTEN, "Emscripten has no fork");
    enter_new_folder();
    nested = fixture_open(1);
    before_fsync = save_again_and_die;
    assert_ok(cvy_world_save(world, "slot"));
    assert_int_equal(count_files(), 2);
    assert_ok(cvy_world_save(world, "slot"));
    fixture_close(nested);
    remove_folder_with("slot");
}

static int save_an_empty_world_meanwhile(bool of_folder)
{
    (void)of_folder;
    before_fsync = NULL;
    fixture *other = fixture_open(1);
    assert_ok(cvy_world_save(other->world, "slot"));
    assert_int_equal(count_files(), 2);
    fixture_close(other);
    return 0;
}

SINGLE_TEST(a_save_leaves_alone_another_that_is_under_way)
{
    enter_new_folder();
    assert_true(cvy_spawn(world));
    before_fsync = save_an_empty_world_meanwhile;
    assert_ok(cvy_world_save(world, "slot"));
    assert_int_equal(entities_in("slot"), 1);
    remove_folder_with("slot");
}

SINGLE_TEST(a_view_is_written_in_place_through_a_link)
{
    enter_new_folder();
    char name[256] = "";
    memset(name, 'n', 255);
    assert_ok(symlink(name, "link"));
    assert_ok(cvy_view_report(world, CVY_FILE("link")));
    assert_ok(chmod(name, 0666));
    assert_ok(cvy_view_report(world, CVY_FILE("link")));
    assert_true(S_ISLNK(status_of("link").st_mode) && status_of(name).st_size > 0);
    assert_int_equal(status_of(name).st_mode & 0777U, 0666);
    remove_folder_with("link", name);
}
