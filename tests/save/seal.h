/* Gives bytes the header and the checksum of a saved world, so that damage gets past those. */
#ifndef COVEY_TESTS_SAVE_SEAL_H
#define COVEY_TESTS_SAVE_SEAL_H

#include "base/hash.h"
#include "state/save/format.h"

static inline void seal(char *bytes, size_t size)
{
    cvy_envelope_write_header(bytes, size);
    const uint64_t checksum = cvy_hash_bytes(0, bytes, size - sizeof checksum);
    memcpy(bytes + size - sizeof checksum, &checksum, sizeof checksum);
}

#endif
