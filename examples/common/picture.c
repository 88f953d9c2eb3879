/* PNG output through libpng. */
#include "common/picture.h"

#include <png.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>

void example_write_png(Example *example, const char *path, const uint8_t *pixels, uint32_t width,
                       uint32_t height)
{
    /* Given a path, libpng would delete it after a failure, even where it names a device. */
    FILE *file = fopen(path, "wb");
    if (!file) {
        example_fail(example, "cannot write \"%s\": %s", path, strerror(errno));
        return;
    }
    png_image image = {
        .version = PNG_IMAGE_VERSION, .width = width, .height = height, .format = PNG_FORMAT_RGB};
    const bool encoded = png_image_write_to_stdio(&image, file, 0, pixels, 0, NULL);
    const bool unwritten = ferror(file);
    if (fclose(file) != 0 || unwritten) {
        example_fail(example, "cannot write \"%s\": %s", path, strerror(errno));
    } else if (!encoded) {
        example_fail(example, "cannot write \"%s\": %s", path, image.message);
    }
}
