/* Saving, loading and writing views on Windows. It makes a folder in the current one, and removes it. */
#include <covey/covey.h>

#ifdef _WIN32

#include <stdio.h>
#include <string.h>
#include <windows.h>

#define FOLDER "Zo\xc3\xab \xe4\xb8\x96"
#define WIDE_FOLDER L"Zo\u00eb \u4e16"
#define SLOT FOLDER "\\slot.cvy"
#define WIDE_SLOT WIDE_FOLDER L"\\slot.cvy"

static char last_error[1024];
static int failures;

static void note_error(cvy_result code, const char *message, void *context)
{
    (void)code, (void)context;
    (void)snprintf(last_error, sizeof last_error, "%s", message);
}

#define EXPECT(condition) expect(condition, #condition)
static void expect(bool holds, const char *condition)
{
    if (!holds) {
        failures++;
        (void)fprintf(stderr, "failed: %s; the last error was: %s\n", condition, last_error);
    }
}

static void paths_are_utf8(cvy_world *world)
{
    EXPECT(cvy_world_save(world, SLOT) == CVY_OK);
    EXPECT(cvy_spawn(world) && cvy_world_save(world, FOLDER "/slot.cvy") == CVY_OK);
    EXPECT(cvy_spawn(world) && cvy_world_load(world, SLOT, NULL) == CVY_OK && cvy_world_count(world) == 1);
    EXPECT(cvy_view_report(world, CVY_FILE(FOLDER "\\report.html")) == CVY_OK);
    EXPECT(DeleteFileW(WIDE_FOLDER L"\\report.html"));
}

static void a_path_that_is_not_utf8_is_ansi(cvy_world *world)
{
    EXPECT(cvy_world_save(world, "Zo\xeb.cvy") == CVY_OK && DeleteFileA("Zo\xeb.cvy"));
}

static void a_path_may_be_longer_than_max_path(cvy_world *world)
{
    char path[300] = FOLDER "\\";
    memset(path + strlen(path), 'n', 250);
    EXPECT(cvy_world_save(world, path) == CVY_OK && cvy_world_load(world, path, NULL) == CVY_OK);
    wchar_t wide[1024] = L"\\\\?\\";
    GetCurrentDirectoryW(500, wide + 4);
    wcscat(wide, L"\\");
    MultiByteToWideChar(CP_UTF8, 0, path, -1, wide + wcslen(wide), 300);
    EXPECT(DeleteFileW(wide));
}

static bool save_fails_with(cvy_world *world, const char *path, DWORD cause)
{
    char words[64];
    (void)snprintf(words, sizeof words, "(Windows error %lu)", cause);
    return cvy_world_save(world, path) == CVY_ERROR_FILE && strstr(last_error, path) &&
           strstr(last_error, words);
}

static void a_failed_save_gives_the_real_cause(cvy_world *world)
{
    EXPECT(save_fails_with(world, FOLDER "\\missing\\slot.cvy", ERROR_PATH_NOT_FOUND));
    HANDLE reader = CreateFileW(WIDE_SLOT, GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0, NULL);
    EXPECT(save_fails_with(world, SLOT, ERROR_SHARING_VIOLATION));
    EXPECT(CloseHandle(reader) && SetFileAttributesW(WIDE_SLOT, FILE_ATTRIBUTE_READONLY));
    EXPECT(save_fails_with(world, SLOT, ERROR_FILE_READ_ONLY));
    EXPECT(SetFileAttributesW(WIDE_SLOT, FILE_ATTRIBUTE_NORMAL));
}

int main(void)
{
    cvy_world *world = cvy_world_create(&(cvy_world_desc){.on_error = note_error});
    EXPECT(world && CreateDirectoryW(WIDE_FOLDER, NULL));
    paths_are_utf8(world);
    a_path_that_is_not_utf8_is_ansi(world);
    a_path_may_be_longer_than_max_path(world);
    a_failed_save_gives_the_real_cause(world);
    /* This fails if a temporary file is left. */
    EXPECT(DeleteFileW(WIDE_SLOT) && RemoveDirectoryW(WIDE_FOLDER));
    cvy_world_destroy(world);
    return failures != 0;
}

#endif
