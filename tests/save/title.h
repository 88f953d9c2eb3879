/* The sample's type with hooks, which the tests of scenes use too. sample.c defines the hooks. */
#ifndef COVEY_TESTS_SAVE_TITLE_H
#define COVEY_TESTS_SAVE_TITLE_H

#include <covey/covey.h>

/* Owns a string from malloc, or is null. Its load hook refuses a zero byte. */
typedef char *Title;
extern long sample_live_titles;
extern void *(*sample_allocate_title)(size_t count, size_t size);
Title sample_title(const char *text);
void sample_title_copy(void *to, const void *from, void *context);
void sample_title_destroy(void *value, void *context);
size_t sample_title_save(const void *value, void *bytes, size_t capacity, void *context);
bool sample_title_load(void *value, const void *bytes, size_t size, void *context);
CVY_COMPONENT(Title, .copy = sample_title_copy, .destroy = sample_title_destroy, .save = sample_title_save,
              .load = sample_title_load);

#endif
