/* Reads files, and replaces them through a temporary one. It uses descriptors, as stdio would allocate behind
 * the user's allocator. */
#include "state/save/file.h"

#include "state/save/format.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LONGEST_PATH = 4096,
    LARGEST_TRANSFER = 1 << 30,
    FIRST_READ = 1 << 16
};

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <io.h>
#include <windows.h>

#define OPEN_FLAGS (O_BINARY | O_NOINHERIT)

static bool resolve_path(const char *path, char *resolved)
{
    return _fullpath(resolved, path, LONGEST_PATH) != NULL;
}

static bool flush_file(int file)
{
    return _commit(file) == 0;
}

static bool rename_over(const char *from, const char *to)
{
    errno = EACCES;
    return MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH);
}
#else
#define OPEN_FLAGS O_CLOEXEC

static bool resolve_path(const char *path, char *resolved)
{
    return realpath(path, resolved) != NULL;
}

static bool flush_file(int file)
{
    return fsync(file) == 0;
}

static bool rename_over(const char *from, const char *to)
{
    return rename(from, to) == 0;
}
#endif

static bool write_whole_file(int file, const char *bytes, size_t size)
{
    while (size) {
        ssize_t written = write(file, bytes, (unsigned)CVY_MIN(size, LARGEST_TRANSFER));
        if (written < 0 && errno != EINTR) {
            return false;
        }
        bytes += CVY_MAX(written, 0);
        size -= (size_t)CVY_MAX(written, 0);
    }
    return flush_file(file);
}

/* Zero, or the errno of what failed. */
static int replace_through_temporary(const char *path, unsigned mode, const char *bytes, size_t size)
{
    char temporary[LONGEST_PATH + 64];
    int file = -1;
    /* Other saves may be under way, or have been cut short. */
    for (unsigned attempt = 0; file < 0; attempt++) {
        (void)snprintf(temporary, sizeof temporary, "%s.%ld-%u.tmp", path, (long)getpid(), attempt);
        file = open(temporary, O_WRONLY | O_CREAT | O_EXCL | OPEN_FLAGS, mode);
        if (file < 0 && errno != EEXIST) {
            return errno;
        }
    }
    int error = write_whole_file(file, bytes, size) ? 0 : errno;
    if (close(file) != 0 && !error) {
        error = errno;
    }
    if (!error && !rename_over(temporary, path)) {
        error = errno;
    }
    if (error) {
        (void)remove(temporary);
    }
    return error;
}

cvy_result cvy_file_replace(cvy_store *store, const char *path, const char *bytes, size_t size)
{
    struct stat old;
    char resolved[LONGEST_PATH];
    int error = 0;
    if (strlen(path) >= LONGEST_PATH) {
        error = ENAMETOOLONG;
    } else if (stat(path, &old) != 0) {
        error = errno == ENOENT ? replace_through_temporary(path, 0666, bytes, size) : errno;
    } else if (!S_ISREG(old.st_mode)) {
        return cvy_fail(&store->context, CVY_ERROR_FILE,
                        "cannot save to \"%.700s\": it is not a regular file", path);
    } else if (access(path, W_OK) != 0 || !resolve_path(path, resolved)) {
        error = errno;
    } else {
        /* A link stays a link, and a private file private. */
        error = replace_through_temporary(resolved, old.st_mode & 0777U, bytes, size);
    }
    return error ? cvy_fail(&store->context, CVY_ERROR_FILE, "cannot save to \"%.700s\": %s", path,
                            strerror(error))
                 : CVY_OK;
}

/* Memory grows with what the file really holds, not with what it claims. */
static cvy_result read_file_up_to(cvy_store *store, int file, uint64_t size)
{
    while (store->workspace.bytes.count < size) {
        size_t have = store->workspace.bytes.count;
        size_t wanted = (size_t)CVY_MIN(size - have, CVY_MIN(CVY_MAX(have, FIRST_READ), LARGEST_TRANSFER));
        if (have == store->workspace.bytes.capacity &&
            !CVY_RESERVE(&store->context.allocator, &store->workspace.bytes, have + wanted)) {
            return cvy_fail_memory(&store->context, "reading it");
        }
        ssize_t got = read(file, store->workspace.bytes.items + have,
                           (unsigned)CVY_MIN(wanted, store->workspace.bytes.capacity - have));
        if (!got) {
            break;
        }
        if (got < 0 && errno != EINTR) {
            return cvy_fail(&store->context, CVY_ERROR_FILE, "%s", strerror(errno));
        }
        store->workspace.bytes.count += (size_t)CVY_MAX(got, 0);
    }
    return CVY_OK;
}

cvy_result cvy_file_read_saved(cvy_store *store, const char *path)
{
    int file = open(path, O_RDONLY | OPEN_FLAGS);
    if (file < 0) {
        return cvy_fail(&store->context, CVY_ERROR_FILE, "%s", strerror(errno));
    }
    cvy_save_header header = {0};
    cvy_result result = read_file_up_to(store, file, sizeof header);
    if (!result) {
        result = cvy_envelope_read_header(store, store->workspace.bytes.items, store->workspace.bytes.count,
                                          &header);
    }
    if (!result) {
        result = read_file_up_to(store, file, CVY_MIN(header.size, UINT64_MAX - 1) + 1);
    }
    (void)close(file);
    return result;
}
