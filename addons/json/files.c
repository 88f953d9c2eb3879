/* A file is written under another name and then renamed, so that a failure leaves the old one whole. */
#include "files.h"

#include "outline.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>

enum {
    MOST_PATH_UNITS = 4096
};

static const wchar_t *widen_path(const char *path, wchar_t *wide)
{
    return MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, MOST_PATH_UNITS) ? wide : L"";
}

static FILE *open_file(const char *path, bool writes)
{
    return _wfopen(widen_path(path, (wchar_t[MOST_PATH_UNITS]){0}), writes ? L"wb" : L"rb");
}
#else
#include <sys/stat.h>
#include <unistd.h>

static FILE *open_file(const char *path, bool writes)
{
    return fopen(path, writes ? "wb" : "rb");
}
#endif

cvy_result cvy_json_read_file(const cvy_json_place *document, const char *path, size_t most, char **text,
                              size_t *size)
{
    FILE *file = open_file(path, false);
    LIST(char) bytes = {0};
    bool has_room = true;
    while (file && !feof(file) && !ferror(file) && bytes.count <= most &&
           (has_room = RESERVE(&bytes, bytes.count + BUFSIZ))) {
        const size_t end = bytes.capacity <= most ? bytes.capacity : most + 1;
        bytes.count += fread(bytes.items + bytes.count, 1, end - bytes.count, file);
    }
    const cvy_result result =
        !file || ferror(file) ? FAIL(document, CVY_ERROR_FILE, "cannot read the file: %s", strerror(errno))
        : has_room            ? CVY_OK
                              : FAIL_MEMORY(document);
    if (file) {
        (void)fclose(file);
    }
    *text = bytes.items;
    *size = bytes.count;
    return result;
}

static bool write_text(FILE *file, const char *text)
{
    return file && fputs(text, file) >= 0 && fflush(file) == 0;
}

/* Keeps the errno of the first failure. */
static bool close_file(FILE *file, bool is_written)
{
    const int cause = errno;
    const bool is_closed = file && fclose(file) == 0;
    errno = is_written ? errno : cause;
    return is_written && is_closed;
}

#ifdef _WIN32
static bool replace_file(const char *path, const char *text)
{
    char draft[MOST_PATH_UNITS];
    wchar_t from[MOST_PATH_UNITS];
    wchar_t to[MOST_PATH_UNITS];
    errno = EACCES;
    FILE *file = snprintf(draft, sizeof draft, "%s.%lu.tmp", path, GetCurrentThreadId()) < (int)sizeof draft
                     ? open_file(draft, true)
                     : NULL;
    const bool is_written = close_file(file, write_text(file, text)) &&
                            MoveFileExW(widen_path(draft, from), widen_path(path, to),
                                        MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH);
    if (file && !is_written) {
        DeleteFileW(widen_path(draft, from));
    }
    return is_written;
}
#else
/* A link stays a link, and the file keeps its permissions. A new file, or a device, has nothing to lose. */
static bool replace_file(const char *path, const char *text)
{
    struct stat old;
    if (stat(path, &old) != 0 || !S_ISREG(old.st_mode)) {
        FILE *file = open_file(path, true);
        return close_file(file, write_text(file, text));
    }
    char *target = access(path, W_OK) == 0 ? realpath(path, NULL) : NULL;
    const size_t size = target ? strlen(target) + sizeof ".XXXXXX" : 0;
    char *draft = target ? malloc(size) : NULL;
    const int number = draft && snprintf(draft, size, "%s.XXXXXX", target) > 0 ? mkstemp(draft) : -1;
    FILE *file = number >= 0 ? fdopen(number, "wb") : NULL;
    const bool is_written =
        close_file(file, write_text(file, text) && fchmod(number, old.st_mode & 07777) == 0 &&
                             fsync(number) == 0) &&
        rename(draft, target) == 0;
    const int cause = errno;
    if (number >= 0 && !file) {
        (void)close(number);
    }
    if (number >= 0 && !is_written) {
        (void)unlink(draft);
    }
    free(draft);
    free(target);
    errno = cause;
    return is_written;
}
#endif

cvy_result cvy_json_write_file(const cvy_json_place *document, const char *path, json_t *json)
{
    char *text = cvy_json_text(json);
    json_decref(json);
    if (!text) {
        return FAIL_MEMORY(document);
    }
    const cvy_result result =
        (path ? replace_file(path, text) : write_text(stdout, text))
            ? CVY_OK
            : FAIL(document, CVY_ERROR_FILE, "cannot write the file: %s", strerror(errno));
    free(text);
    return result;
}
