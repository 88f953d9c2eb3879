/* Counts the CPUs that the process may use. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "base/compiler.h"
#include "base/os.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#else
#include <sched.h>
#include <unistd.h>
#endif

enum {
    CGROUP_PATH_SIZE = 4096
};

static FILE *open_below(const char *directory, const char *name)
{
    char path[CGROUP_PATH_SIZE];
    int length = snprintf(path, sizeof path, "%s/%s", directory, name);
    return length > 0 && length < (int)sizeof path ? fopen(path, "r") : NULL;
}

/* The number at `position` on the file's first line. Zero for a missing file, and for "max". */
static long long cgroup_number(const char *directory, const char *name, int position)
{
    FILE *file = open_below(directory, name);
    if (!file)
        return 0;
    char line[64];
    char *cursor = fgets(line, sizeof line, file);
    (void)fclose(file);
    long long number = 0;
    for (int skipped = 0; cursor && skipped <= position; skipped++)
        number = strtoll(cursor, &cursor, 10);
    return number;
}

static int cgroup_own_quota(const char *directory, bool unified)
{
    long long quota = cgroup_number(directory, unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (quota <= 0)
        return INT_MAX;
    long long period = cgroup_number(directory, unified ? "cpu.max" : "cpu.cfs_period_us", unified ? 1 : 0);
    return period > 0 ? (int)CVY_MIN((quota - 1) / period + 1, INT_MAX) : INT_MAX;
}

/* Walking up also serves a container that sees its own group at the mount, under the host's name for it. */
static int cgroup_inherited_quota(const char *root, const char *group, bool unified)
{
    char directory[CGROUP_PATH_SIZE];
    int length =
        snprintf(directory, sizeof directory, "%s/sys/fs/cgroup%s%s/", root, unified ? "" : "/cpu", group);
    if (length <= 0 || length >= (int)sizeof directory)
        return INT_MAX;
    int tightest = INT_MAX;
    const int mount_length = length - 1 - (int)strlen(group);
    while (--length >= mount_length) {
        if (directory[length] != '/')
            continue;
        directory[length] = '\0';
        int quota = cgroup_own_quota(directory, unified);
        tightest = CVY_MIN(tightest, quota);
    }
    return tightest;
}

static bool cgroup_controls_cpu(const char *controllers)
{
    while (*controllers) {
        size_t length = strcspn(controllers, ",");
        if (length == 3 && strncmp(controllers, "cpu", length) == 0)
            return true;
        controllers += length + (controllers[length] == ',');
    }
    return false;
}

int cvy_os_cpu_quota(const char *root)
{
    FILE *file = open_below(root, "proc/self/cgroup");
    if (!file)
        return INT_MAX;
    int tightest = INT_MAX;
    char line[CGROUP_PATH_SIZE];
    /* Each line is "number:controllers:group". Version 2, the unified hierarchy, names no controllers. */
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        char *controllers = strchr(line, ':');
        char *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group)
            continue;
        *group++ = '\0';
        bool unified = *controllers == '\0';
        if (unified || cgroup_controls_cpu(controllers)) {
            int quota = cgroup_inherited_quota(root, group, unified);
            tightest = CVY_MIN(tightest, quota);
        }
    }
    (void)fclose(file);
    return tightest;
}

#ifdef _WIN32
/* A processor group has at most 64 CPUs, and the affinity mask describes only one group. Since Windows 11 a
 * process spans all groups until its affinity is set. */
static long count_windows_cpus(void)
{
    USHORT groups[256];
    USHORT group_count = (USHORT)CVY_LENGTH(groups);
    if (GetActiveProcessorGroupCount() > 1 &&
        GetProcessGroupAffinity(GetCurrentProcess(), &group_count, groups) && group_count > 1) {
        long cpus = 0;
        for (USHORT index = 0; index < group_count; index++)
            cpus += (long)GetActiveProcessorCount(groups[index]);
        return cpus;
    }
    DWORD_PTR process = 0;
    DWORD_PTR system = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &process, &system);
    return (long)cvy_count_bits(process);
}
#endif

int cvy_os_cpus(void)
{
#if defined(_WIN32)
    long cpus = count_windows_cpus();
#elif defined(CVY_OS_LINUX)
    cpu_set_t mask[8]; /* 8,192 CPUs: the most that the kernel can be built for */
    long cpus = sched_getaffinity(0, sizeof mask, mask) == 0 ? CPU_COUNT_S(sizeof mask, mask) : 1;
    int quota = cvy_os_cpu_quota("");
    cpus = CVY_MIN(cpus, quota);
#else
    long cpus = sysconf(_SC_NPROCESSORS_ONLN);
#endif
    return (int)CVY_MAX(cpus, 1);
}
