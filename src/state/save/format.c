/* Writes the header of a saved world, and tells what has happened to one that no longer opens. */
#include "state/save/format.h"

#include <inttypes.h>
#include <string.h>

static bool map_slot_precedes(const void *a, const void *b)
{
    return ((const cvy_map_bucket *)a)->key < ((const cvy_map_bucket *)b)->key;
}

bool cvy_map_sort(const cvy_allocator *allocator, const cvy_map *map, cvy_sorted_map *sorted)
{
    sorted->count = 0;
    if (!CVY_RESERVE(allocator, sorted, map->count)) {
        return false;
    }
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->buckets[i].value) {
            sorted->items[sorted->count++] = map->buckets[i];
        }
    }
    cvy_sort(sorted->items, sorted->count, sizeof *sorted->items, map_slot_precedes);
    return true;
}

void cvy_envelope_write_header(char *bytes, size_t size)
{
    cvy_save_header header = {.format = CVY_SAVE_FORMAT, .size = size};
    memcpy(header.magic, CVY_SAVE_MAGIC, sizeof header.magic);
    memcpy(bytes, &header, sizeof header);
}

/* A conversion of line ends spoils the bytes behind the letters, and one of characters the byte before them,
 * which may become as many as three. */
static bool was_handled_as_text(const char *bytes, size_t size)
{
    for (size_t at = 1; at <= 3 && at + 4 <= size; at++) {
        if (memcmp(bytes + at, "CVY\r", 4) == 0 || memcmp(bytes + at, "CVY\n", 4) == 0) {
            return true;
        }
    }
    return false;
}

cvy_result cvy_envelope_read_header(cvy_store *store, const char *bytes, size_t size, cvy_save_header *header)
{
    if (!size) {
        return cvy_fail(&store->context, CVY_ERROR_FORMAT, "it is empty");
    }
    if (memcmp(bytes, CVY_SAVE_MAGIC, CVY_MIN(size, sizeof header->magic)) != 0) {
        return cvy_fail(&store->context, CVY_ERROR_FORMAT, "%s",
                        was_handled_as_text(bytes, size)
                            ? "it was copied or read in text mode, which changed its bytes"
                            : "it is not a saved Covey world");
    }
    if (size < sizeof *header) {
        return cvy_fail(&store->context, CVY_ERROR_FORMAT, "it is truncated: it ends within its header");
    }
    memcpy(header, bytes, sizeof *header);
    if (header->format > CVY_SAVE_FORMAT) {
        return cvy_fail(&store->context, CVY_ERROR_FORMAT,
                        "it is of format %" PRIu64 ", which is newer than this version of Covey reads (%d)",
                        header->format, CVY_SAVE_FORMAT);
    }
    if (!header->format || header->size < sizeof *header + sizeof(uint64_t)) {
        return cvy_fail(&store->context, CVY_ERROR_FORMAT, "it is corrupt: its header is impossible");
    }
    return CVY_OK;
}

cvy_result cvy_envelope_check(cvy_store *store, const char *bytes, size_t size)
{
    cvy_save_header header = {0};
    cvy_result result = cvy_envelope_read_header(store, bytes, size, &header);
    if (result) {
        return result;
    }
    if (size < header.size) {
        return cvy_fail(&store->context, CVY_ERROR_FORMAT,
                        "it is truncated: it has %zu of its %" PRIu64 " bytes", size, header.size);
    }
    if (size > header.size) {
        return cvy_fail(&store->context, CVY_ERROR_FORMAT,
                        "it is corrupt: it goes on past its %" PRIu64 " bytes", header.size);
    }
    return CVY_OK;
}
