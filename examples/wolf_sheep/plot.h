/* A chart of the populations over time. */
#ifndef EXAMPLES_WOLF_SHEEP_PLOT_H
#define EXAMPLES_WOLF_SHEEP_PLOT_H

#include "common/example.h"
#include "wolf_sheep/model.h"

/* `history` has at least one census, and starts at `first_step`. An error fails the example. */
void plot_write(Example *example, const char *path, const Census *history, size_t count, uint64_t first_step);

#endif
