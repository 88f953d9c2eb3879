/* Files on POSIX systems.
 *
 * Only the holder of a temporary file's lock may rename or remove it, and only after checking that the name
 * still leads to the file that it locked. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "base/os_file.h"

#ifndef _WIN32

#include "base/hash.h"
#include "base/os.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef CVY_OS_LINUX
#include <sys/xattr.h>
#endif

/* Emscripten's flock always succeeds, so there a save under way would look abandoned. */
#ifdef __EMSCRIPTEN__
#define LOCKS_ARE_REAL false
#else
#define LOCKS_ARE_REAL true
#endif

enum {
    MOST_LINKS = 40, /* as on Linux */
    LONGEST_GAP = 32 /* unused numbers in a row, after which the search for abandoned files ends */
};

typedef struct replacement {
    char target[CVY_LONGEST_PATH]; /* its last part is no link */
    char temporary[CVY_LONGEST_PATH + 64];
    unsigned machine;
} replacement;

static int open_uninterrupted(const char *path, int flags, mode_t mode)
{
    int file = -1;
    do {
        file = open(path, flags | O_CLOEXEC | O_NOCTTY, mode);
    } while (file < 0 && errno == EINTR);
    return file;
}

int cvy_os_open_to_read(const char *path)
{
    return open_uninterrupted(path, O_RDONLY, 0);
}

FILE *cvy_os_open_to_write(const char *path)
{
    const int file = open_uninterrupted(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    FILE *stream = file < 0 ? NULL : fdopen(file, "w");
    if (file >= 0 && !stream) {
        (void)close(file);
        errno = ENOMEM;
    }
    return stream;
}

/* With the last slash. */
static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

/* Unlike realpath, this follows a link to a file that does not exist yet. Zero, or an errno. */
static int follow_links(const char *path, char target[CVY_LONGEST_PATH], bool must_exist)
{
    size_t kept = 0;
    char link[CVY_LONGEST_PATH + 1];
    for (int links = 0; links <= MOST_LINKS; links++) {
        if (kept + strlen(path) >= CVY_LONGEST_PATH)
            return ENAMETOOLONG;
        memcpy(target + kept, path, strlen(path) + 1);
        const ssize_t length = readlink(target, link, sizeof link - 1);
        if (length < 0)
            return errno == EINVAL || (errno == ENOENT && !must_exist) ? 0 : errno;
        link[length] = '\0';
        kept = link[0] == '/' ? 0 : folder_length(target);
        path = link;
    }
    return ELOOP;
}

static unsigned hash_machine_name(void)
{
    char name[256] = "";
    (void)gethostname(name, sizeof name - 1);
    return (unsigned)cvy_hash_bytes(0, name, strlen(name));
}

static void name_temporary(replacement *self, unsigned number)
{
    (void)snprintf(self->temporary, sizeof self->temporary, "%.*s.covey-%08x-%u.tmp",
                   (int)folder_length(self->target), self->target, self->machine, number);
}

static bool name_leads_to(const char *path, int file)
{
    struct stat named;
    struct stat opened;
    return lstat(path, &named) == 0 && fstat(file, &opened) == 0 && named.st_dev == opened.st_dev &&
           named.st_ino == opened.st_ino;
}

/* False if nothing has that name. */
static bool remove_if_abandoned(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return false;
    const int file =
        S_ISREG(status.st_mode) ? open_uninterrupted(path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK, 0) : -1;
    if (file >= 0) {
        if (LOCKS_ARE_REAL && flock(file, LOCK_EX | LOCK_NB) == 0 && name_leads_to(path, file))
            (void)unlink(path);
        (void)close(file);
    }
    return true;
}

/* Returns the file, locked; or -1, with errno set. */
static int create_temporary(replacement *self, mode_t mode)
{
    self->machine = hash_machine_name();
    /* Saves that ran beside a killed one, and have finished, leave gaps in the numbers before its own. */
    for (unsigned number = 0, gap = 0; gap < LONGEST_GAP; number++) {
        name_temporary(self, number);
        gap = remove_if_abandoned(self->temporary) ? 0 : gap + 1;
    }
    for (unsigned number = 0;; number++) {
        name_temporary(self, number);
        const int file = open_uninterrupted(self->temporary, O_WRONLY | O_CREAT | O_EXCL, mode);
        if (file < 0 && errno != EEXIST)
            return -1;
        if (file < 0)
            continue;
        /* Until it is locked, another writer may take it for abandoned. Where locks do not work, none does.
         */
        const bool taken = flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
        if (!taken && name_leads_to(self->temporary, file))
            return file;
        (void)close(file);
    }
}

/* As far as the process may, and the file system can. */
static void copy_permissions(int file, const char *old_path, const struct stat *old)
{
    mode_t mode = old->st_mode & 0777U;
    if (fchown(file, old->st_uid, old->st_gid) != 0 && fchown(file, (uid_t)-1, old->st_gid) != 0) {
        /* The file has another group now, which must not gain what only the old one had. */
        (void)fchmod(file, mode & (0707U | (mode & 07U) << 3U));
        return;
    }
#ifdef CVY_OS_LINUX
    static const char access_list[] = "system.posix_acl_access";
    char entries[4096];
    const ssize_t size = getxattr(old_path, access_list, entries, sizeof entries);
    if (size > 0)
        (void)fsetxattr(file, access_list, entries, (size_t)size, 0);
    else
        (void)fremovexattr(file, access_list); /* one that came from the folder */
#else
    (void)old_path;
#endif
    (void)fchmod(file, mode);
}

/* Zero, or an errno. */
static int flush_to_disk(int file)
{
#ifdef F_FULLFSYNC
    /* On macOS fsync leaves the data in the drive's cache. Some file systems there have only fsync. */
    if (fcntl(file, F_FULLFSYNC) == 0)
        return 0;
    if (errno == EIO || errno == ENOSPC)
        return errno;
#endif
    while (fsync(file) != 0) {
        if (errno != EINTR)
            return errno;
    }
    return 0;
}

static int write_and_flush(int file, const char *bytes, size_t size)
{
    while (size) {
        const ssize_t written = write(file, bytes, CVY_MIN(size, CVY_LARGEST_TRANSFER));
        if (written < 0 && errno != EINTR)
            return errno;
        bytes += CVY_MAX(written, 0);
        size -= (size_t)CVY_MAX(written, 0);
    }
    return flush_to_disk(file);
}

/* A rename is on the disk only once its folder is. A folder that cannot be read or flushed is no fault. */
static int flush_folder_of(char *path)
{
    path[folder_length(path)] = '\0';
    const int folder = open_uninterrupted(*path ? path : ".", O_RDONLY | O_DIRECTORY, 0);
    if (folder < 0)
        return errno == EACCES ? 0 : errno;
    const int error = flush_to_disk(folder);
    (void)close(folder);
    return error == EINVAL || error == ENOTSUP || error == EBADF ? 0 : error;
}

/* `old` is null for a new file. Zero, or an errno. */
static int write_and_rename(replacement *self, const struct stat *old, const char *bytes, size_t size)
{
    const int file = create_temporary(self, old ? 0600 : 0666);
    if (file < 0)
        return errno;
    if (old)
        copy_permissions(file, self->target, old);
    int error = write_and_flush(file, bytes, size);
    if (!name_leads_to(self->temporary, file)) {
        error = error ? error : ENOENT;
    } else if (error || rename(self->temporary, self->target) != 0) {
        error = error ? error : errno;
        (void)unlink(self->temporary);
    }
    (void)close(file);
    return error;
}

bool cvy_os_replace_file(const char *path, const char *bytes, size_t size, char cause[CVY_CAUSE_SIZE])
{
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        (void)snprintf(cause, CVY_CAUSE_SIZE, "it is not a regular file");
        return false;
    }
    replacement self;
    int error = (exists ? access(path, W_OK) != 0 : errno != ENOENT) ? errno : 0;
    error = error ? error : follow_links(path, self.target, exists);
    error = error ? error : write_and_rename(&self, exists ? &old : NULL, bytes, size);
    const bool replaced = !error;
    error = error ? error : flush_folder_of(self.target);
    if (error)
        (void)snprintf(cause, CVY_CAUSE_SIZE, "%s", strerror(error));
    return replaced;
}

#endif
