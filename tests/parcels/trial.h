/* Gives any bytes to a world that has applied the sample's whole parcel, for the fuzzer and the mutation
 * test.
 */
#ifndef COVEY_TESTS_PARCELS_TRIAL_H
#define COVEY_TESTS_PARCELS_TRIAL_H

#include "parcels/sample.h"

enum {
    SAMPLE_WHOLE,
    SAMPLE_CHANGES,
    SAMPLE_COPY,
    SAMPLE_PARCELS,
    MOST_SAMPLE_BYTES = 2048
};

typedef struct kept_parcel {
    char bytes[MOST_SAMPLE_BYTES];
    size_t size;
} kept_parcel;

/* Makes the sample's three parcels. */
void sample_parcels(kept_parcel out[SAMPLE_PARCELS]);

/* Returns null, or the promise that was broken. `result` gets what applying the bytes returned. */
const char *try_parcel(const kept_parcel *whole, const char *bytes, size_t size, cvy_result *result);

#endif
