/* The default worker count: the affinity mask, and cgroup quotas read from a mock of /proc and /sys. */
#define _GNU_SOURCE

#include "base/os.h"
#include "support/check.h"

#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int make_root(void **state)
{
    *state = mkdtemp(strdup("cgroup-mock-XXXXXX"));
    return *state == NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int remove_root(void **state)
{
    int result = nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

static void put(const char *root, const char *name, const char *text)
{
    char path[256];
    (void)snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static void a_container_with_two_cpus_of_quota_gets_two(void **state)
{
    put(*state, "proc/self/cgroup", "0::/\n");
    put(*state, "sys/fs/cgroup/cpu.max", "200000 100000\n");
    assert_int_equal(cvy_os_cpu_quota(*state), 2);
    put(*state, "sys/fs/cgroup/cpu.max", "250000 100000\n");
    assert_int_equal(cvy_os_cpu_quota(*state), 3);
    put(*state, "sys/fs/cgroup/cpu.max", "1000 100000\n");
    assert_int_equal(cvy_os_cpu_quota(*state), 1);
}

static void the_tightest_ancestor_counts(void **state)
{
    put(*state, "proc/self/cgroup", "0::/pods/game/server\n");
    put(*state, "sys/fs/cgroup/pods/game/server/cpu.max", "max 100000\n");
    put(*state, "sys/fs/cgroup/pods/game/cpu.max", "800000 100000\n");
    put(*state, "sys/fs/cgroup/pods/cpu.max", "300000 50000\n");
    put(*state, "sys/fs/cpu.max", "100000 100000\n");
    assert_int_equal(cvy_os_cpu_quota(*state), 6);
}

static void version_1_is_read_from_the_cpu_controller(void **state)
{
    put(*state, "proc/self/cgroup", "5:cpuset:/other\n4:cpuacct,cpu:/docker/abc\n0::/\n");
    put(*state, "sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "100000\n");
    put(*state, "sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "100000\n");
    put(*state, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000\n");
    put(*state, "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    assert_int_equal(cvy_os_cpu_quota(*state), 4);
    put(*state, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(cvy_os_cpu_quota(*state), INT_MAX);
}

static void missing_or_malformed_files_set_no_quota(void **state)
{
    assert_int_equal(cvy_os_cpu_quota(*state), INT_MAX);
    put(*state, "proc/self/cgroup", "nonsense\n1:\n\n0::/");
    const char *texts[] = {"", "max 100000", "5 0", "5", "x y", "99999999999999999999999 1"};
    for (size_t index = 0; index < sizeof texts / sizeof *texts; index++) {
        put(*state, "sys/fs/cgroup/cpu.max", texts[index]);
        assert_int_equal(cvy_os_cpu_quota(*state), INT_MAX);
    }
}

#ifdef CVY_OS_LINUX
static void the_affinity_mask_limits_the_count(void **state)
{
    (void)state;
    cpu_set_t mask;
    CPU_ZERO(&mask);
    CPU_SET((size_t)sched_getcpu(), &mask);
    assert_int_equal(sched_setaffinity(0, sizeof mask, &mask), 0);
    assert_int_equal(cvy_os_cpus(), 1);
}
#endif

#define MOCKED(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int main(void)
{
    const struct CMUnitTest tests[] = {
        MOCKED(a_container_with_two_cpus_of_quota_gets_two),  MOCKED(the_tightest_ancestor_counts),
        MOCKED(version_1_is_read_from_the_cpu_controller),    MOCKED(missing_or_malformed_files_set_no_quota),
#ifdef CVY_OS_LINUX
        cmocka_unit_test(the_affinity_mask_limits_the_count),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
