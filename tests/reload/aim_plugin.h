/* What the plugin that rebuilds skirmish's `aim` gives its host, under the name "aim_plugin". */
#ifndef COVEY_TESTS_RELOAD_AIM_PLUGIN_H
#define COVEY_TESTS_RELOAD_AIM_PLUGIN_H

#include <covey/covey.h>

typedef struct aim_plugin_calls {
    cvy_result (*take_over)(cvy_world *world);
    /* Adds up the new field of every weapon. */
    int64_t (*count_shots)(cvy_world *world);
} aim_plugin_calls;

#endif
