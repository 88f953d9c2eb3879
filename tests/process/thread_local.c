/* Loading a shared library that holds Covey. */
#include "support/suite.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

WORLD_TEST(a_plugin_with_its_own_covey_and_much_thread_local_data_loads_and_unloads)
{
    void *plugin = dlopen(PRIVATE_COPY, RTLD_NOW);
    assert_string_equal(plugin ? "" : dlerror(), "");
    void *symbol = dlsym(plugin, "run_private_copy");
    assert_non_null(symbol);
    bool (*run)(int workers) = NULL;
    memcpy((void *)&run, (const void *)&symbol, sizeof run);
    assert_true(run(test->workers));
    assert_ok(dlclose(plugin));

    /* The plugin's fork handler must have gone with it. */
    const pid_t child = fork();
    if (!child) {
        _exit(0);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_ok(status);
}
