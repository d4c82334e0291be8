#include "base/clock.h"
#include "sensors/nvidia/nvidia.h"
#include "unit/nvidia_machine.h"

#include "unit/check.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define USE_CALL "nvmlDeviceGetProcessUtilization"
#define LIST_CALL "nvmlDeviceGetComputeRunningProcesses_v3"
#define ALWAYS_FAILS(function, status) " rule " function " -inf inf 0 " #status " "
#define LONG_AGO_S 100

static void open_build(const char *build, const char *config)
{
    tree_write("nvml", "events", "%s", "");
    open_nvidia_build(build, config);
}

static void open_gpu(const char *config)
{
    open_build(".", config);
}

/* fakes/nvml/events.h gives the kinds. */
static void happened(double ago_s, char kind, int pid, int busy_percent)
{
    FILE *events = fopen(tree_path("nvml", "events"), "a");
    assert_non_null(events);
    fprintf(events, "%" PRId64 " %c 0 %d %d\n", monotonic_ns() - s_to_ns(ago_s), kind,
            1000 * busy_percent, pid);
    fclose(events);
}

static void open_shared_gpu(const char *config)
{
    open_gpu(config);
    happened(LONG_AGO_S, 'M', 11, 25);
    happened(LONG_AGO_S, 'M', 12, 75);
}

/* Reads as if the read before had been that long ago. */
static const struct device_use *use_over(double span_s)
{
    struct nvidia_gpu *gpu = tree_sensor("nvidia:0")->device;
    gpu->use.read_ns = monotonic_ns() - s_to_ns(span_s);
    return tree_use("nvidia:0");
}

static void each_process_has_its_use_and_only_those_that_compute_hold(void **state)
{
    (void)state;
    static const char *const machines[][2] = {
        {".", "gpu H100"},   {".", "gpu H100 garbage_rows 1"}, {".", "gpu H100 wide_rows 1"},
        {"old", "gpu V100"}, {"future", "gpu H100"},
    };
    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        open_build(machines[i][0], machines[i][1]);
        happened(LONG_AGO_S, 'M', 11, 25);
        happened(LONG_AGO_S, 'M', 12, 70);
        happened(LONG_AGO_S, 'M', 13, 0);
        happened(LONG_AGO_S, 'G', 14, 5);
        happened(LONG_AGO_S, 'G', 15, 0);
        const struct device_use *use = tree_use("nvidia:0");
        assert_int_equal(use->processes.count, 4);
        assert_false(use->busy_unknown);
        assert_null(use->obstacle);
        tree_expect_process(11, HOLDS, 25, 0);
        tree_expect_process(12, HOLDS, 70, 0);
        tree_expect_process(13, HOLDS, 0, 0);
        tree_expect_process(14, !HOLDS, 5, 0);
    }
}

static void use_is_a_mean_since_the_last_read_whatever_a_row_stands_for(void **state)
{
    (void)state;
    static const char *const configs[] = {"gpu H100", "gpu H100 row_per_sample 1"};
    for (size_t i = 0; i < COUNT_OF(configs); i++) {
        open_gpu(configs[i]);
        happened(LONG_AGO_S, 'M', 10, 100);
        happened(8.5, 'X', 10, 0);
        happened(6, 'M', 11, 100);
        happened(2, 'X', 11, 0);
        happened(2, 'M', 12, 40);
        assert_int_equal(use_over(8)->processes.count, 2);
        tree_expect_process(11, !HOLDS, 50, 5);
        tree_expect_process(12, HOLDS, 10, 5);
    }
}

static void a_read_starts_where_the_last_one_that_worked_ended(void **state)
{
    (void)state;
    open_gpu("gpu H100 gpu H100" ALWAYS_FAILS(USE_CALL, 999));
    happened(5, 'M', 11, 100);
    happened(0.5, 'X', 11, 0);
    assert_int_equal(use_over(8)->processes.count, 1);
    assert_int_equal(tree_use("nvidia:0")->processes.count, 0);

    assert_null(tree_use("nvidia:1"));
    assert_int_equal(((struct nvidia_gpu *)tree_sensor("nvidia:1")->device)->use.read_ns, 0);
}

static void the_error_covers_the_drivers_sampling(void **state)
{
    (void)state;
    open_shared_gpu("gpu H100 one_per_sample 1");
    for (int span_s = 2; span_s <= 8; span_s *= 2)
        tree_expect_process(11, HOLDS, 25, 2 * use_over(span_s)->error_percent);

    /* 54 samples, each of which is one process's with a chance of 1 in 4. */
    open_shared_gpu("gpu H100");
    assert_near(use_over(9)->error_percent, 1 + 100 * sqrt(0.25 * 0.75 / 54), 0.5);
    /* The driver keeps 10 s. */
    assert_in_range(use_over(20)->error_percent, 50, 60);
    /* A span that may hold no sample. */
    assert_near(use_over(-10)->error_percent, 100, 0);

    open_gpu("gpu H100");
    happened(LONG_AGO_S, 'M', 11, 100);
    assert_near(use_over(9)->error_percent, 1 + 100.0 / 54, 0.3);
}

static void in_a_container_one_process_may_have_two_numbers(void **state)
{
    (void)state;
    open_gpu("gpu H100 use_pid_offset 5000");
    happened(LONG_AGO_S, 'M', 11, 60);
    assert_int_equal(tree_use("nvidia:0")->processes.count, 2);
    tree_expect_process(11, HOLDS, 0, 0);
    tree_expect_process(5011, !HOLDS, 60, 0);
}

static void expect_holders_alone(const char *config, const char *obstacle_words)
{
    open_shared_gpu(config);
    const struct device_use *use = tree_use("nvidia:0");
    assert_true(use->busy_unknown);
    assert_true(obstacle_words ? strstr(use->obstacle, obstacle_words) != NULL : !use->obstacle);
    assert_int_equal(use->processes.count, 2);
    tree_expect_process(11, HOLDS, NAN, 0);
    tree_expect_process(12, HOLDS, NAN, 0);
}

static void where_use_cannot_be_known_the_holders_are(void **state)
{
    (void)state;
    expect_holders_alone("gpu H100" ALWAYS_FAILS(USE_CALL, 3), NULL);
    expect_holders_alone("gpu H100" ALWAYS_FAILS(USE_CALL, 4), NULL);
    expect_holders_alone("gpu H100 slices 2", "MIG");
    expect_holders_alone("gpu H100 mps_server_pid 900", "MPS");
    expect_holders_alone("gpu H100 mps_server_pid 900 use_pid_offset 5000", "MPS");
}

static void an_mps_server_without_clients_matters_only_if_it_was_busy(void **state)
{
    (void)state;
    open_gpu("gpu H100 mps_server_pid 900");
    const struct device_use *use = tree_use("nvidia:0");
    assert_true(use->processes.count == 0 && !use->busy_unknown);
    happened(4, 'M', 11, 100);
    happened(2, 'X', 11, 0);
    use = use_over(5);
    assert_true(use->processes.count == 0 && use->busy_unknown && use->obstacle);
}

static void a_read_makes_three_calls(void **state)
{
    (void)state;
    open_shared_gpu("gpu H100");
    for (int i = 0; i < 5; i++)
        tree_use("nvidia:0");
    assert_int_equal(count_nvml_calls(USE_CALL), 5);
    assert_int_equal(count_nvml_calls(LIST_CALL), 5);
    assert_int_equal(count_nvml_calls("nvmlDeviceGetMPSComputeRunningProcesses_v3"), 5);
    assert_int_equal(count_nvml_calls("nvmlSystemGetProcessName"), 2);
}

static void nothing_is_told_without_a_list_nor_of_a_module(void **state)
{
    (void)state;
    open_gpu("gpu H100" ALWAYS_FAILS(LIST_CALL, 3) "gpu GH200");
    assert_null(tree_use("nvidia:0"));
    assert_non_null(tree_use("nvidia:1"));
    assert_null(tree_use("nvidia:1:module"));
}

static void neither_a_sleeping_gpu_nor_a_forked_child_calls_the_driver(void **state)
{
    (void)state;
    const char *folder = "bus/pci/devices/0000:10:00.0";
    tree_write(folder, "vendor", "0x10de\n");
    tree_write(folder, "class", "0x030200\n");
    tree_write(folder, "power/runtime_status", "active\n");
    open_shared_gpu("gpu H100");
    pid_t child = fork();
    if (child == 0)
        _exit(tree_use("nvidia:0") != NULL);
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    tree_write(folder, "power/runtime_status", "suspended\n");
    assert_null(tree_use("nvidia:0"));
    assert_int_equal(count_nvml_calls(LIST_CALL) + count_nvml_calls(USE_CALL), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TREE_TEST(each_process_has_its_use_and_only_those_that_compute_hold),
        TREE_TEST(use_is_a_mean_since_the_last_read_whatever_a_row_stands_for),
        TREE_TEST(a_read_starts_where_the_last_one_that_worked_ended),
        TREE_TEST(the_error_covers_the_drivers_sampling),
        TREE_TEST(in_a_container_one_process_may_have_two_numbers),
        TREE_TEST(where_use_cannot_be_known_the_holders_are),
        TREE_TEST(an_mps_server_without_clients_matters_only_if_it_was_busy),
        TREE_TEST(a_read_makes_three_calls),
        TREE_TEST(nothing_is_told_without_a_list_nor_of_a_module),
        TREE_TEST(neither_a_sleeping_gpu_nor_a_forked_child_calls_the_driver),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
