#include "unit/check.h"

#include "sensors/cgroup.h"
#include "unit/sysfs_tree.h"

#include <math.h>

struct tally {
    int count, sum, limit;
};

static bool add_pid(void *self, int pid)
{
    struct tally *tally = self;
    tally->sum += pid;
    return ++tally->count < tally->limit;
}

static void it_visits_the_cgroups_below_until_told_to_stop(void **state)
{
    (void)state;
    tree_write("job", "cgroup.procs", "1\n");
    tree_write("job/step", "cgroup.procs", "20\n300\n");
    tree_write("job/step/task", "cgroup.procs", "4000\n");
    tree_write("other", "cgroup.procs", "50000\n");
    struct tally all = {.limit = 99};
    assert_true(cgroup_each_process(tree_path("job", ""), add_pid, &all));
    assert_int_equal(all.sum, 4321);
    struct tally two = {.limit = 2};
    assert_true(cgroup_each_process(tree_path("job", ""), add_pid, &two));
    assert_int_equal(two.sum, 21);
    assert_false(cgroup_each_process(tree_path("absent", ""), add_pid, &all));
}

static void cpu_time_comes_from_either_version(void **state)
{
    (void)state;
    tree_write("v2", "cpu.stat", "usage_usec 2500000\nuser_usec 2000000\n");
    assert_near(cgroup_cpu_time_s(tree_path("v2", "")), 2.5, 1e-9);
    tree_write("v1", "cpu.stat", "nr_periods 0\n");
    assert_true(isnan(cgroup_cpu_time_s(tree_path("v1", ""))));
    tree_write("v1", "cpuacct.usage", "1500000000\n");
    assert_near(cgroup_cpu_time_s(tree_path("v1", "")), 1.5, 1e-9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TREE_TEST(it_visits_the_cgroups_below_until_told_to_stop),
        TREE_TEST(cpu_time_comes_from_either_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
