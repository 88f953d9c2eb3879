/* A libFuzzer target for the reader of JSON scenes. Few changes of bytes leave JSON whole, so half of the
 * mutations are those of the tests, which change the tree. */
#include "json/mutate.h"
#include "json/trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    const size_t mutated = seed % 2 ? mutate_scene((char *)data, size, capacity, seed) : 0;
    return mutated ? mutated : LLVMFuzzerMutate(data, size, capacity);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bool is_loaded = false;
    const char *fault = try_scene((const char *)data, size, &is_loaded);
    if (fault) {
        (void)fprintf(stderr, "%s\n", fault);
        abort();
    }
    return 0;
}
