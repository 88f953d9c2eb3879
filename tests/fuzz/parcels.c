/* A libFuzzer target for the reader of parcels. Each input gets a good size and checksum first. With
 * COVEY_FUZZ_SEEDS set, it writes the sample's parcels into the current folder and exits. */
#include "parcels/trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEAST_PARCEL_BYTES = 56
};

static kept_parcel samples[SAMPLE_PARCELS];

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(int *argc, char ***argv) // NOLINT(readability-non-const-parameter): libFuzzer's type
{
    (void)argc;
    (void)argv;
    static const char *const names[] = {"whole.cvp", "changes.cvp", "copy.cvp"};
    sample_parcels(samples);
    if (!getenv("COVEY_FUZZ_SEEDS")) {
        return 0;
    }
    for (size_t i = 0; i < SAMPLE_PARCELS; i++) {
        FILE *file = fopen(names[i], "wb");
        if (!file) {
            exit(1);
        }
        const bool is_written = fwrite(samples[i].bytes, samples[i].size, 1, file) == 1;
        if (fclose(file) || !is_written) {
            exit(1);
        }
    }
    exit(0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *bytes = size ? malloc(size) : NULL;
    if (!bytes) {
        return 0;
    }
    memcpy(bytes, data, size);
    if (size >= LEAST_PARCEL_BYTES) {
        seal_parcel(bytes, size);
    }
    cvy_result result = CVY_OK;
    const char *fault = try_parcel(&samples[SAMPLE_WHOLE], bytes, size, &result);
    free(bytes);
    if (fault) {
        (void)fprintf(stderr, "%s\n", fault);
        abort();
    }
    return 0;
}
