/* What the contexts of all worlds share. */
#include "context/context.h"

const cvy_finder_ cvy_closed_finder = {.index = &(const cvy_finder_index_){0},
                                       .shortcuts = &(const cvy_shortcut_){0}};
