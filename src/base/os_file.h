/* Opens and replaces files. Every path from a user goes through here. On Windows a path is UTF-8, or in the
 * ANSI code page if it is not valid UTF-8. No file stays open across an exec.
 *
 * A file is replaced by renaming a temporary one over it. Temporary files are numbered from zero in each
 * folder, whatever they will replace, and a writer keeps its own locked until it is renamed. The system frees
 * the locks of a process that dies, so the next writer can tell which files were abandoned, and removes them.
 * Their names also carry a hash of the machine's name, as a network file system may not share its locks. */
#ifndef COVEY_BASE_OS_FILE_H
#define COVEY_BASE_OS_FILE_H

#include <stdbool.h>
#include <stdio.h>

/* These take a descriptor, and behave as POSIX's read and close. */
#ifdef _WIN32
#include <io.h>
#define cvy_os_read(file, bytes, size) _read(file, bytes, size)
#define cvy_os_close(file) _close(file)
#else
#include <unistd.h>
#define cvy_os_read(file, bytes, size) read(file, bytes, size)
#define cvy_os_close(file) close(file)
#endif

#define CVY_LONGEST_PATH 4096
#define CVY_LARGEST_TRANSFER (1U << 30) /* in one read or write */
#define CVY_CAUSE_SIZE 256

/* A descriptor; or -1, with errno set. */
int cvy_os_open_to_read(const char *path);

/* Creates or empties a file, which may be a pipe or a device. Null, with errno set, on failure. */
FILE *cvy_os_open_to_write(const char *path);

/* Whatever happens, the file that `path` leads to holds either what it did or all of the bytes, and keeps its
 * permissions. On failure returns false and fills `cause`. It also fills `cause` if the file was replaced,
 * but the disk did not confirm the rename. */
bool cvy_os_replace_file(const char *path, const char *bytes, size_t size, char cause[CVY_CAUSE_SIZE]);

#endif
