/* Reads and replaces the files of saved worlds. It uses descriptors, as stdio would allocate behind the
 * user's allocator. */
#include "state/save/file.h"

#include "base/os_file.h"
#include "state/save/format.h"

#include <errno.h>
#include <string.h>

enum {
    FIRST_READ = 1 << 16
};

cvy_result cvy_file_replace(cvy_store *store, const char *path, const char *bytes, size_t size)
{
    char cause[CVY_CAUSE_SIZE] = "";
    if (!cvy_os_replace_file(path, bytes, size, cause)) {
        return cvy_fail(&store->context, CVY_ERROR_FILE, "cannot save to \"%.700s\": %s", path, cause);
    }
    if (*cause) {
        cvy_report(&store->context.failures.reporter, CVY_WARNING,
                   "\"%.700s\" is saved, but a power cut could still undo that: %s", path, cause);
    }
    return CVY_OK;
}

/* Memory grows with what the file really holds, not with what it claims. */
static cvy_result read_file_up_to(cvy_store *store, int file, uint64_t size)
{
    while (store->workspace.bytes.count < size) {
        size_t have = store->workspace.bytes.count;
        size_t wanted =
            (size_t)CVY_MIN(size - have, CVY_MIN(CVY_MAX(have, FIRST_READ), CVY_LARGEST_TRANSFER));
        if (have == store->workspace.bytes.capacity &&
            !CVY_RESERVE(&store->context.allocator, &store->workspace.bytes, have + wanted)) {
            return cvy_fail_memory(&store->context, "reading it");
        }
        ptrdiff_t got = cvy_os_read(file, store->workspace.bytes.items + have,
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
    int file = cvy_os_open_to_read(path);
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
    (void)cvy_os_close(file);
    return result;
}
