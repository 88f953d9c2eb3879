/* Files on Windows.
 *
 * A temporary file's lock is its handle, which does not share the right to delete. The file is renamed
 * through that handle, so it never lies unlocked under its temporary name. */
#include "base/os_file.h"

#ifdef _WIN32

#include "base/hash.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <string.h>
#include <wchar.h>

#ifdef _MSC_VER
#pragma comment(lib, "advapi32") /* for GetFileSecurityW; MinGW links it unasked */
#endif

enum {
    WIDE_PATH_SIZE = CVY_LONGEST_PATH + 64, /* with room for a temporary file's name */
    RENAME_ATTEMPTS = 10,
    RENAME_PAUSE_MILLISECONDS = 10
};

#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)

/* Gives the absolute form that begins with \\?\, to which MAX_PATH does not apply. Zero, or an error. */
static DWORD widen_path(const char *path, wchar_t wide[WIDE_PATH_SIZE])
{
    wchar_t full[CVY_LONGEST_PATH];
    const bool is_utf8 = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, NULL, 0) != 0;
    if (!MultiByteToWideChar(is_utf8 ? CP_UTF8 : CP_ACP, 0, path, -1, wide, CVY_LONGEST_PATH))
        return ERROR_FILENAME_EXCED_RANGE;
    const DWORD length = GetFullPathNameW(wide, CVY_LONGEST_PATH, full, NULL);
    if (!length || length >= CVY_LONGEST_PATH)
        return length ? ERROR_FILENAME_EXCED_RANGE : ERROR_INVALID_NAME;
    const bool has_prefix = wcsncmp(full, L"\\\\?\\", 4) == 0 || wcsncmp(full, L"\\\\.\\", 4) == 0;
    const bool is_share = !has_prefix && wcsncmp(full, L"\\\\", 2) == 0;
    wcscpy(wide, has_prefix ? L"" : is_share ? L"\\\\?\\UNC" : L"\\\\?\\");
    wcscat(wide, full + is_share);
    return 0;
}

static bool widen_or_set_errno(const char *path, wchar_t wide[WIDE_PATH_SIZE])
{
    const DWORD error = widen_path(path, wide);
    if (error)
        errno = error == ERROR_FILENAME_EXCED_RANGE ? ENAMETOOLONG : ENOENT;
    return !error;
}

int cvy_os_open_to_read(const char *path)
{
    wchar_t wide[WIDE_PATH_SIZE];
    return widen_or_set_errno(path, wide) ? _wopen(wide, O_RDONLY | O_BINARY | O_NOINHERIT) : -1;
}

FILE *cvy_os_open_to_write(const char *path)
{
    wchar_t wide[WIDE_PATH_SIZE];
    return widen_or_set_errno(path, wide) ? _wfopen(wide, L"wbN") : NULL;
}

static void delete_on_close(HANDLE file)
{
    FILE_DISPOSITION_INFO disposition = {TRUE};
    SetFileInformationByHandle(file, FileDispositionInfo, &disposition, sizeof disposition);
}

/* Only an open file tells its final path, so the target of a dangling link is made for a moment. */
static DWORD follow_link(wchar_t path[WIDE_PATH_SIZE])
{
    HANDLE file = CreateFileW(path, 0, SHARE_ALL, NULL, OPEN_EXISTING, 0, NULL);
    if (file == INVALID_HANDLE_VALUE && GetLastError() == ERROR_FILE_NOT_FOUND) {
        file = CreateFileW(path, DELETE, SHARE_ALL, NULL, OPEN_ALWAYS, 0, NULL);
        if (file != INVALID_HANDLE_VALUE && GetLastError() != ERROR_ALREADY_EXISTS)
            delete_on_close(file);
    }
    if (file == INVALID_HANDLE_VALUE)
        return GetLastError();
    const DWORD length = GetFinalPathNameByHandleW(file, path, CVY_LONGEST_PATH, 0);
    const DWORD error = !length                      ? GetLastError()
                        : length >= CVY_LONGEST_PATH ? ERROR_FILENAME_EXCED_RANGE
                                                     : 0;
    CloseHandle(file);
    return error;
}

static void name_temporary(wchar_t temporary[WIDE_PATH_SIZE], const wchar_t *target, unsigned number)
{
    char name[64] = "";
    DWORD length = sizeof name;
    GetComputerNameA(name, &length);
    const unsigned machine = (unsigned)cvy_hash_bytes(0, name, strlen(name));
    (void)snprintf(name, sizeof name, ".covey-%08x-%u.tmp", machine, number);
    wcscpy(temporary, target);
    wchar_t *end = wcsrchr(temporary, L'\\') + 1;
    MultiByteToWideChar(CP_UTF8, 0, name, -1, end, (int)(temporary + WIDE_PATH_SIZE - end));
}

/* It gets the access list of the target, if that exists. */
static HANDLE create_temporary(const wchar_t *target)
{
    wchar_t temporary[WIDE_PATH_SIZE];
    unsigned number = 0;
    do {
        name_temporary(temporary, target, number++);
    } while (DeleteFileW(temporary) || GetLastError() == ERROR_SHARING_VIOLATION);

    void *descriptor[512];
    DWORD size = 0;
    SECURITY_ATTRIBUTES security = {.nLength = sizeof security};
    if (GetFileSecurityW(target, DACL_SECURITY_INFORMATION, descriptor, sizeof descriptor, &size))
        security.lpSecurityDescriptor = descriptor;
    /* A name is also denied while its last file is being deleted, so one denial proves nothing. */
    for (unsigned denials = number = 0;; number++) {
        name_temporary(temporary, target, number);
        HANDLE file = CreateFileW(temporary, GENERIC_WRITE | DELETE, FILE_SHARE_READ, &security, CREATE_NEW,
                                  FILE_ATTRIBUTE_NORMAL, NULL);
        const DWORD error = file == INVALID_HANDLE_VALUE ? GetLastError() : 0;
        const bool taken = error == ERROR_FILE_EXISTS || error == ERROR_SHARING_VIOLATION ||
                           (error == ERROR_ACCESS_DENIED && ++denials < RENAME_ATTEMPTS);
        if (!taken)
            return file;
    }
}

static DWORD write_and_flush(HANDLE file, const char *bytes, size_t size)
{
    for (DWORD written = 0; size; bytes += written, size -= written) {
        if (!WriteFile(file, bytes, (DWORD)CVY_MIN(size, CVY_LARGEST_TRANSFER), &written, NULL))
            return GetLastError();
    }
    return FlushFileBuffers(file) ? 0 : GetLastError();
}

static bool is_open_elsewhere(const wchar_t *path)
{
    HANDLE file = CreateFileW(path, DELETE, 0, NULL, OPEN_EXISTING, 0, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return GetLastError() == ERROR_SHARING_VIOLATION;
    CloseHandle(file);
    return false;
}

/* Windows denies a rename over an open file. A virus scanner or another save soon lets go, so it is retried.
 */
static DWORD rename_over(HANDLE file, const wchar_t *target)
{
    union {
        FILE_RENAME_INFO request;
        char bytes[sizeof(FILE_RENAME_INFO) + WIDE_PATH_SIZE * sizeof(wchar_t)];
    } room = {.bytes = {0}};
    room.request.ReplaceIfExists = TRUE;
    room.request.FileNameLength = (DWORD)(wcslen(target) * sizeof(wchar_t));
    memcpy(room.bytes + offsetof(FILE_RENAME_INFO, FileName), target, room.request.FileNameLength);
    for (int attempt = 1; !SetFileInformationByHandle(file, FileRenameInfo, &room, sizeof room); attempt++) {
        const DWORD error = GetLastError();
        if (error != ERROR_ACCESS_DENIED && error != ERROR_SHARING_VIOLATION)
            return error;
        if (attempt == RENAME_ATTEMPTS)
            return is_open_elsewhere(target) ? ERROR_SHARING_VIOLATION : error;
        Sleep(RENAME_PAUSE_MILLISECONDS);
    }
    return 0;
}

static void describe_error(DWORD error, char cause[CVY_CAUSE_SIZE])
{
    wchar_t wide[CVY_CAUSE_SIZE];
    char text[3 * CVY_CAUSE_SIZE] = "";
    DWORD length = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, NULL, error, 0,
                                  wide, CVY_CAUSE_SIZE, NULL);
    while (length && wcschr(L"\r\n .", wide[length - 1]))
        length--;
    WideCharToMultiByte(CP_UTF8, 0, wide, (int)length, text, sizeof text - 1, NULL, NULL);
    (void)snprintf(cause, CVY_CAUSE_SIZE, "%.220s (Windows error %lu)", text, error);
}

bool cvy_os_replace_file(const char *path, const char *bytes, size_t size, char cause[CVY_CAUSE_SIZE])
{
    wchar_t target[WIDE_PATH_SIZE];
    DWORD error = widen_path(path, target);
    DWORD attributes = error ? INVALID_FILE_ATTRIBUTES : GetFileAttributesW(target);
    attributes = attributes == INVALID_FILE_ATTRIBUTES ? 0 : attributes;
    if (attributes & FILE_ATTRIBUTE_DIRECTORY) {
        (void)snprintf(cause, CVY_CAUSE_SIZE, "it is not a regular file");
        return false;
    }
    if (attributes & FILE_ATTRIBUTE_READONLY)
        error = ERROR_FILE_READ_ONLY;
    else if (attributes & FILE_ATTRIBUTE_REPARSE_POINT)
        error = follow_link(target);
    HANDLE file = error ? INVALID_HANDLE_VALUE : create_temporary(target);
    if (file == INVALID_HANDLE_VALUE) {
        describe_error(error ? error : GetLastError(), cause);
        return false;
    }
    error = write_and_flush(file, bytes, size);
    error = error ? error : rename_over(file, target);
    const bool replaced = !error;
    if (!replaced)
        delete_on_close(file);
    else if (!FlushFileBuffers(file))
        error = GetLastError();
    CloseHandle(file);
    if (error)
        describe_error(error, cause);
    return replaced;
}

#endif
