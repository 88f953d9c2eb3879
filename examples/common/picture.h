/* Writing a picture as a PNG file. */
#ifndef EXAMPLES_PICTURE_H
#define EXAMPLES_PICTURE_H

#include "common/example.h"

/* `pixels` holds rows from the top, three bytes a pixel: red, green, blue. An error fails the example. */
void example_write_png(Example *example, const char *path, const uint8_t *pixels, uint32_t width,
                       uint32_t height);

#endif
