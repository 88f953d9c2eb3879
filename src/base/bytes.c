/* Repeats bytes. */
#include "base/bytes.h"

void cvy_bytes_repeat(void *to, const void *from, size_t size, size_t count)
{
    if (!from || !count) {
        cvy_bytes_copy(to, NULL, size * count);
        return;
    }
    /* Double what is there, up to a piece that stays in the first-level cache. */
    const size_t most = CVY_MAX(4096 / size, 1);
    memcpy(to, from, size);
    for (size_t done = 1; done < count;) {
        size_t step = CVY_MIN(CVY_MIN(done, most), count - done);
        memcpy((char *)to + done * size, to, step * size);
        done += step;
    }
}
