/* Loads and runs tests/process/private_copy.c, with a C library that cmocka is not built for. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

int main(void)
{
    void *plugin = dlopen("./private_copy.so", RTLD_NOW);
    void *symbol = plugin ? dlsym(plugin, "run_private_copy") : NULL;
    if (!symbol) {
        (void)fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    bool (*run)(int workers) = NULL;
    memcpy((void *)&run, (const void *)&symbol, sizeof run);
    return !(run(1) && run(2) && run(8));
}
