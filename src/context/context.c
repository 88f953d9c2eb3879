/* What the contexts of all worlds share. */
#include "context/context.h"

const cvy_finder_index_ cvy_no_index = {0};
