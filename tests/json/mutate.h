/* Edits a scene at random, as a careless designer might, and leaves it well-formed JSON. */
#ifndef COVEY_TESTS_JSON_MUTATE_H
#define COVEY_TESTS_JSON_MUTATE_H

#include <stddef.h>
#include <stdint.h>

/* Makes one edit in place, and returns the new size. Zero, with the text unchanged, if that is no JSON or the
 * result does not fit. */
size_t mutate_scene(char *text, size_t size, size_t capacity, uint64_t seed);

#endif
