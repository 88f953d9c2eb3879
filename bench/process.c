/* Implements process.h with fork and /proc. */
#include "process.h"

#include "harness.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

bool bench_isolate(void (*work)(void *data), void *data, size_t size)
{
    void *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    bench_require(shared != MAP_FAILED, "mapping a result");
    memcpy(shared, data, size);
    fflush(NULL);
    const pid_t child = fork();
    bench_require(child >= 0, "starting a process");
    if (child == 0) {
        work(shared);
        _Exit(0);
    }
    int status = 0;
    bench_require(waitpid(child, &status, 0) == child, "waiting for a process");
    if (WIFSIGNALED(status))
        fprintf(stderr, "\nbench: failed: %s\n", strsignal(WTERMSIG(status)));
    if (status == 0)
        memcpy(data, shared, size);
    munmap(shared, size);
    return status == 0;
}

/* What follows `key` in a small file; null if either is missing. */
static const char *read_field(const char *path, const char *key, char *text, size_t capacity)
{
    FILE *file = fopen(path, "r");
    if (!file)
        return NULL;
    text[fread(text, 1, capacity - 1, file)] = '\0';
    fclose(file);
    const char *found = strstr(text, key);
    return found ? found + strlen(key) : NULL;
}

double bench_resident(void)
{
    char text[2048];
    const char *kilobytes = read_field("/proc/self/smaps_rollup", "\nAnonymous:", text, sizeof text);
    bench_require(kilobytes, "reading /proc/self/smaps_rollup");
    return strtod(kilobytes, NULL) * 1024;
}

double bench_kept_waiting(void)
{
    char text[128];
    const char *second_field = read_field("/proc/self/schedstat", " ", text, sizeof text);
    return second_field ? strtod(second_field, NULL) : 0;
}

static size_t running_threads(void)
{
    glob_t threads;
    bench_require(glob("/proc/self/task/*/status", GLOB_NOSORT, NULL, &threads) == 0, "listing threads");
    size_t running = 0;
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        char text[256];
        running += read_field(threads.gl_pathv[i], "\nState:\tR", text, sizeof text) != NULL;
    }
    globfree(&threads);
    return running;
}

void bench_settle(void)
{
    const double deadline = bench_now() + 30e9;
    while (running_threads() > 1) {
        bench_require(bench_now() < deadline, "waiting for threads to sleep (is OMP_WAIT_POLICY active?)");
        usleep(500);
    }
}
