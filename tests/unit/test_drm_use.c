/* Use from fdinfo, on a clock that the tests drive, and through the Intel source. */
#include "base/clock.h"
#include "sensors/intel/gpu.h"
#include "unit/check.h"
#include "unit/sysfs_tree.h"

#include <stdio.h>
#include <sys/inotify.h>
#include <unistd.h>

#define CARD "class/drm/card0/device"
#define NODE "/dev/dri/renderD128"
#define OTHER_NODE "/dev/dri/renderD129"
#define FIRST_OLD_PID 1000

extern const struct source intel_source;

static int64_t now_ns;

/* The real source, but for its clock. */
static bool read_a_second_later(void *device, struct device_use *use)
{
    now_ns += NS_PER_S;
    return drm_clients_add_use(&((struct intel_meter *)device)->drm_clients, now_ns, use);
}

static void add_cards(void)
{
    tree_write(CARD, "uevent", "PCI_ID=8086:E20B\nPCI_SLOT_NAME=0000:30:00.0\n");
    tree_write(CARD, "hwmon/hwmon5/name", "xe\n");
    tree_write(CARD, "hwmon/hwmon5/energy1_input", "2000000\n");
    tree_write(CARD, "hwmon/hwmon5/energy2_input", "1000000\n");
    tree_write(CARD, "drm/card0/dev", "226:0\n");
    tree_write(CARD, "drm/renderD128/dev", "226:128\n");
    tree_write("class/drm/card1/device", "uevent",
               "PCI_ID=8086:E20B\nPCI_SLOT_NAME=0000:40:00.0\n");
    tree_write("class/drm/card1/device", "drm/renderD129/dev", "226:129\n");
    tree_add_descriptor(1, 0, "/dev/null", "");
}

static void open_cards(void)
{
    static struct source driven;
    driven = intel_source;
    driven.read_use = read_a_second_later;
    add_cards();
    tree_open(&driven);
}

static const struct device_use *next_round(void)
{
    return tree_use("intel:0");
}

static const struct drm_openers *openers(void)
{
    return ((struct intel_meter *)tree_sensor("intel:0")->device)->drm_clients.openers;
}

static void set_i915_client(int pid, int fd, int id, int render_ms, int compute_ms)
{
    char text[256];
    snprintf(text, sizeof text,
             "drm-driver:\ti915\ndrm-client-id:\t%d\ndrm-pdev:\t0000:30:00.0\n"
             "drm-total-local0:\t16 MiB\ndrm-engine-render:\t%d000000 ns\n"
             "drm-engine-compute:\t%d000000 ns\ndrm-engine-capacity-compute:\t4\n",
             id, render_ms, compute_ms);
    tree_add_descriptor(pid, fd, NODE, text);
}

static void set_xe_client(int pid, int cycles, int total_cycles)
{
    char text[256];
    snprintf(text, sizeof text,
             "drm-driver:\txe\ndrm-client-id:\t%d\ndrm-pdev:\t0000:30:00.0\n"
             "drm-cycles-ccs:\t%d\ndrm-total-cycles-ccs:\t%d\ndrm-engine-capacity-ccs:\t2\n",
             pid, cycles, total_cycles);
    tree_add_descriptor(pid, 3, NODE, text);
}

static void add_processes(int first_pid, int count, int descriptor_count)
{
    for (int pid = first_pid; pid < first_pid + count; pid++)
        for (int fd = 0; fd < descriptor_count; fd++)
            tree_add_descriptor(pid, 10 + fd, "/dev/null", "");
}

/* How many of the watched processes the last round looked at. */
static int inspected_count(void)
{
    int count = 0;
    for (size_t i = 0; i < openers()->processes.count; i++)
        count += openers()->processes.items[i].seen_ns == now_ns;
    return count;
}

static void a_client_is_as_busy_as_its_busiest_engines_and_holds_if_it_computes(void **state)
{
    (void)state;
    open_cards();
    set_i915_client(11, 3, 1, 5000, 8000);
    set_i915_client(12, 3, 2, 5000, 0);
    set_i915_client(13, 3, 3, 5000, 0);
    set_i915_client(14, 3, 4, 0, 8000);
    assert_int_equal(next_round()->processes.count, 2);
    set_i915_client(11, 3, 1, 5100, 11000);
    set_i915_client(12, 3, 2, 5250, 0);
    const struct device_use *use = next_round();
    assert_int_equal(use->processes.count, 3);
    assert_near(use->error_percent, 2, 0);
    tree_expect_process(11, HOLDS, 75, 1e-9);
    tree_expect_process(12, !HOLDS, 25, 1e-9);
    tree_expect_process(14, HOLDS, 0, 0);
}

static void a_client_counts_once_and_those_of_a_process_add_up(void **state)
{
    (void)state;
    open_cards();
    const struct device_use *use = NULL;
    for (int round = 0; round < 2; round++) {
        set_i915_client(11, 3, 1, 200 * round, 0);
        set_i915_client(11, 4, 1, 200 * round, 0);
        set_i915_client(11, 5, 2, 100 * round, 0);
        set_i915_client(12, 3, 1, 200 * round, 0);
        use = next_round();
    }
    double sum_percent = 0;
    for (size_t i = 0; i < use->processes.count; i++)
        sum_percent += use->processes.items[i].busy_percent;
    assert_near(sum_percent, 30, 1e-9);
}

static void a_counter_that_dips_is_not_counted_twice(void **state)
{
    (void)state;
    static const int compute_ms[] = {4000, 2000, 4400};
    open_cards();
    for (size_t i = 0; i < COUNT_OF(compute_ms); i++) {
        set_i915_client(11, 3, 1, 0, compute_ms[i]);
        next_round();
        tree_expect_process(11, HOLDS, i == 2 ? 10 : 0, 1e-9);
    }
}

static void a_client_that_comes_and_goes_keeps_its_use(void **state)
{
    (void)state;
    open_cards();
    assert_null(next_round());
    set_i915_client(11, 3, 1, 0, 2400);
    next_round();
    tree_expect_process(11, HOLDS, 60, 1e-9);
    tree_end_process(11);
    assert_near(next_round()->error_percent, 32, 1e-9);
    tree_expect_process(11, !HOLDS, 30, 1e-9);
    assert_null(next_round());
    assert_true(openers()->files.count == 0 && openers()->processes.count == 1);
}

static void what_is_no_client_of_this_gpu_tells_nothing(void **state)
{
    (void)state;
    open_cards();
    tree_add_descriptor(11, 3, NODE, "");
    tree_add_descriptor(11, 4, NODE, "drm-client-id:\t1\n");
    tree_add_descriptor(11, 5, NODE, "drm-client-id:\t2\ndrm-engine-compute:\t12");
    tree_add_descriptor(11, 6, NODE, "drm-client-id:\t3\ndrm-engine-compute:\t-5 ns\n:\n\n");
    tree_add_descriptor(11, 7, NODE,
                        "drm-client-id:\t4\ndrm-pdev:\t0000:40:00.0\ndrm-engine-compute:\t5 ns\n");
    tree_add_descriptor(11, 8, "/tmp/renderD128", "drm-client-id:\t5\ndrm-engine-compute:\t5 ns\n");
    assert_null(next_round());
}

static void xe_is_timed_by_its_own_cycles_and_only_for_a_whole_card(void **state)
{
    (void)state;
    add_cards();
    tree_open(&intel_source);
    set_xe_client(11, 700, 10000);
    assert_near(tree_use("intel:0")->error_percent, 100, 0);
    set_xe_client(11, 1200, 11000);
    assert_near(tree_use("intel:0")->error_percent, 2, 0);
    tree_expect_process(11, HOLDS, 25, 1e-9);
    assert_null(tree_use("intel:0:pkg"));
}

static void a_suspended_gpus_fdinfo_is_never_opened(void **state)
{
    (void)state;
    add_cards();
    set_xe_client(11, 700, 10000);
    tree_add_descriptor(12, 3, OTHER_NODE, "drm-client-id:\t9\ndrm-engine-compute:\t5 ns\n");
    tree_write(CARD, "power/runtime_status", "suspended\n");
    tree_open(&intel_source);
    int watcher = inotify_init1(IN_NONBLOCK);
    assert_true(inotify_add_watch(watcher, tree_path("../proc/11", "fdinfo/3"), IN_OPEN) >= 0);
    assert_null(tree_use("intel:0"));
    assert_non_null(tree_use("intel:1"));
    char event[256];
    assert_int_equal(read(watcher, event, sizeof event), -1);
    close(watcher);
}

static void gpus_share_a_round(void **state)
{
    (void)state;
    open_cards();
    for (int round = 0; round < 3; round++) {
        tree_use("intel:0");
        tree_use("intel:1");
    }
    assert_int_equal(openers()->round, 3);
}

static int rounds_until_found(void)
{
    int count = 1;
    while (!next_round() && count < 1000)
        count++;
    return count;
}

static void a_round_looks_at_few_old_processes_but_comes_to_each(void **state)
{
    (void)state;
    open_cards();
    add_processes(FIRST_OLD_PID, 100, 4);
    next_round();
    assert_int_equal(inspected_count(), 101);
    next_round();
    assert_in_range(inspected_count(), 1, 10);
    set_i915_client(FIRST_OLD_PID + 99, 3, 1, 0, 8000);
    int count = rounds_until_found();
    assert_in_range(count, 10, 14);
    /* Its two seconds of work lie somewhere in the time since it was last looked at. */
    tree_expect_process(FIRST_OLD_PID + 99, HOLDS, 200.0 / (count + 1), 1e-9);
}

static void processes_without_files_are_passed_over_but_not_for_ever(void **state)
{
    (void)state;
    open_cards();
    add_processes(FIRST_OLD_PID, 1, 1);
    tree_remove("../proc/1000/fd", "10");
    next_round();
    set_i915_client(FIRST_OLD_PID, 3, 1, 0, 8000);
    assert_in_range(rounds_until_found(), 7, 9);
}

static void a_young_process_is_found_soon_after_it_opens_the_gpu(void **state)
{
    (void)state;
    open_cards();
    add_processes(FIRST_OLD_PID, 300, 4);
    next_round();
    for (int age = 1; age <= 12; age += 11) {
        add_processes(5000, 1, 1);
        for (int round = 0; round < age; round++)
            next_round();
        set_i915_client(5000, 3, 1, 0, 400);
        assert_in_range(rounds_until_found(), 1, 1 + age / 4);
        tree_end_process(5000);
        for (int round = 0; round < 5; round++)
            next_round();
    }
}

static void those_that_started_since_we_did_are_young_from_the_first(void **state)
{
    (void)state;
    open_cards();
    add_processes(FIRST_OLD_PID, 100, 4);
    assert_int_equal(symlink("1090", tree_path("../proc", "self")), 0);
    next_round();
    set_i915_client(1095, 3, 1, 0, 400);
    assert_int_equal(rounds_until_found(), 1);
}

static void a_jobs_ranks_are_looked_at_together_but_the_cost_is_bounded(void **state)
{
    (void)state;
    open_cards();
    next_round();
    add_processes(FIRST_OLD_PID, 200, 4);
    next_round();
    assert_true(inspected_count() >= 200);
    int count = 0;
    for (int round = 0; round < 20; round++) {
        next_round();
        count += inspected_count();
    }
    /* What is left of 8192 look-ups and 192 a round, at 8 for each. */
    assert_in_range(count, 1000, 1400);
}

static void new_pids_are_tried_in_turn_where_the_kernel_gives_the_last(void **state)
{
    (void)state;
    open_cards();
    tree_write("../proc/sys/kernel", "ns_last_pid", "100\n");
    next_round();
    add_processes(101, 2, 1);
    tree_write("../proc/102", "status", "Name:\tthread\nTgid:\t101\nPid:\t102\n");
    add_processes(50, 1, 1); /* which only a listing would find */
    tree_write("../proc/sys/kernel", "ns_last_pid", "110\n");
    next_round();
    assert_int_equal(openers()->processes.count, 2);
    tree_end_process(102);
    for (int round = 0; round < 64; round++)
        next_round();
    assert_int_equal(openers()->processes.count, 3);

    /* Too many to try, and a wrap. */
    static const int last_pids[] = {1000, 20};
    for (size_t i = 0; i < COUNT_OF(last_pids); i++) {
        add_processes(60 + (int)i, 1, 1);
        tree_write("../proc/sys/kernel", "ns_last_pid", "%d\n", last_pids[i]);
        next_round();
        assert_int_equal(openers()->processes.count, 4 + i);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TREE_TEST(a_client_is_as_busy_as_its_busiest_engines_and_holds_if_it_computes),
        TREE_TEST(a_client_counts_once_and_those_of_a_process_add_up),
        TREE_TEST(a_counter_that_dips_is_not_counted_twice),
        TREE_TEST(a_client_that_comes_and_goes_keeps_its_use),
        TREE_TEST(what_is_no_client_of_this_gpu_tells_nothing),
        TREE_TEST(xe_is_timed_by_its_own_cycles_and_only_for_a_whole_card),
        TREE_TEST(a_suspended_gpus_fdinfo_is_never_opened),
        TREE_TEST(gpus_share_a_round),
        TREE_TEST(a_round_looks_at_few_old_processes_but_comes_to_each),
        TREE_TEST(processes_without_files_are_passed_over_but_not_for_ever),
        TREE_TEST(a_young_process_is_found_soon_after_it_opens_the_gpu),
        TREE_TEST(those_that_started_since_we_did_are_young_from_the_first),
        TREE_TEST(a_jobs_ranks_are_looked_at_together_but_the_cost_is_bounded),
        TREE_TEST(new_pids_are_tried_in_turn_where_the_kernel_gives_the_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
