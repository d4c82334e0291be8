#include "base/clock.h"
#include "sensors/nvidia/nvidia.h"
#include "unit/nvidia_machine.h"

#include "unit/check.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNTER_CALL "nvmlDeviceGetTotalEnergyConsumption"
#define POWER_CALL "nvmlDeviceGetPowerUsage"
#define FIELDS_CALL "nvmlDeviceGetFieldValues"
#define ALWAYS_FAILS(function, status) " rule " function " -inf inf 0 " #status " "

static const struct channel *channel_of(const char *id)
{
    return &tree_sensor(id)->channel;
}

static void add_pci_device(const char *address, const char *vendor, const char *class)
{
    char folder[64];
    snprintf(folder, sizeof folder, "bus/pci/devices/%s", address);
    tree_write(folder, "vendor", "%s\n", vendor);
    tree_write(folder, "class", "%s\n", class);
}

static void assert_timing(const char *id, double period_s, double window_s, double instant_window_s)
{
    const struct channel *channel = channel_of(id);
    assert_near(channel->power.period_s, period_s, 0);
    assert_near(channel->power.window_s, window_s, 0);
    assert_near(channel->instant.window_s, instant_window_s, 0);
    assert_int_equal(!!(channel->quantities & BIT(INSTANT_POWER_W)), instant_window_s > 0);
}

static void assert_unreadable(const char *id, const char *words)
{
    const struct sensor *sensor = tree_sensor(id);
    assert_int_equal(sensor->channel.quantities & ENERGY_QUANTITIES, 0);
    assert_true(notes_have_named(&sensor->notes, "unreadable"));
    assert_non_null(strstr(sensor->notes.list.items[0].text, words));
}

static void assert_reads_status(void)
{
    assert_near(tree_read("nvidia:0", TEMPERATURE_C), 55, 0);
    assert_near(tree_read("nvidia:0", THROTTLE_BITS), 0, 0);
    assert_int_equal(channel_of("nvidia:0")->throttle_reasons, ALL_THROTTLE_REASONS);
}

static void every_quantity_is_read_in_its_unit(void **state)
{
    (void)state;
    open_nvidia_machine("gpu H100 uuid GPU-5c1e load_w 0:800 limit_w 312.5 throttle 0:288");
    const struct channel *channel = channel_of("nvidia:0");
    assert_string_equal(channel->uid, "GPU-5c1e");
    assert_string_equal(channel->name, "NVIDIA H100 80GB HBM3");
    assert_int_equal(channel->kind, KIND_GPU);
    assert_int_equal(channel->quantities, ALL_QUANTITIES);
    assert_near(channel->rated_power_w, 700, 0);
    assert_near(channel->counter_period_s, 0.1, 0);
    assert_near(tree_read("nvidia:0", POWER_W), 312.5, 0);
    assert_near(tree_read("nvidia:0", INSTANT_POWER_W), 312.5, 0);
    assert_near(tree_read("nvidia:0", CLOCK_MHZ), 1410, 0);
    assert_near(tree_read("nvidia:0", MEMORY_CLOCK_MHZ), 1593, 0);
    assert_near(tree_read("nvidia:0", TEMPERATURE_C), 55, 0);
    assert_near(tree_read("nvidia:0", UTILISATION_PERCENT), 80, 0);
    assert_near(tree_read("nvidia:0", MEMORY_USED_MIB), 2048, 0);
    assert_near(tree_read("nvidia:0", POWER_LIMIT_W), 312.5, 0);
    /* 288 is software thermal slowdown, with the display clock's bit that has no name here. */
    assert_near(tree_read("nvidia:0", THROTTLE_BITS),
                BIT(THROTTLE_SW_THERMAL_SLOWDOWN) | BIT(THROTTLE_SW_POWER_CAP), 0);

    int64_t start_ns = monotonic_ns();
    double first_j = tree_read("nvidia:0", COUNTER_J);
    sleep_until_ns(monotonic_ns() + 110 * NS_PER_MS);
    double risen_j = tree_read("nvidia:0", COUNTER_J) - first_j;
    assert_true(risen_j > 31.2 && risen_j < 312.5 * (ns_to_s(monotonic_ns() - start_ns) + 0.1));
}

static void each_model_has_its_timing(void **state)
{
    (void)state;
    open_nvidia_machine("gpu H100 gpu RTX3090 gpu A100 gpu T4 gpu V100 gpu P100");
    assert_timing("nvidia:0", 0.1, 1, 0.025);
    assert_timing("nvidia:1", 0.1, 1, 0.1);
    assert_timing("nvidia:2", 0.1, 0.025, 0);
    assert_timing("nvidia:3", 0.1, 0.1, 0);
    assert_timing("nvidia:4", 0.02, 0.01, 0);
    assert_timing("nvidia:5", 0.02, 0.01, 0);
    open_nvidia_machine("driver 530.30.02 gpu RTX3090");
    assert_timing("nvidia:0", 0.1, 0.1, 0);
}

static void opening_leaves_the_counter_alone(void **state)
{
    (void)state;
    open_nvidia_machine("gpu H100 gpu A100");
    assert_int_equal(count_nvml_calls(POWER_CALL), 2);
    assert_int_equal(count_nvml_calls(COUNTER_CALL) + count_nvml_calls("instant"), 0);
    assert_int_equal(count_nvml_calls(FIELDS_CALL), 2); /* for the module's average power */
}

static void an_unsupported_reading_is_asked_for_once(void **state)
{
    (void)state;
    open_nvidia_machine("gpu P100");
    for (int i = 0; i < 3; i++) {
        struct sample sample = {0};
        assert_null(nvidia_source.read(tree_sensor("nvidia:0")->device,
                                       BIT(COUNTER_J) | BIT(POWER_W), &sample));
        assert_int_equal(sample.present, BIT(COUNTER_J) | BIT(POWER_W));
        assert_true(isnan(sample.values[COUNTER_J]));
        assert_near(sample.values[POWER_W], 100, 0);
    }
    assert_int_equal(count_nvml_calls(COUNTER_CALL), 1);
}

static void a_failed_read_gives_its_cause_and_is_tried_again(void **state)
{
    (void)state;
    open_nvidia_machine(
        "gpu H100" ALWAYS_FAILS(COUNTER_CALL, 15) "gpu H100" ALWAYS_FAILS(POWER_CALL, 999));
    tree_expect_gap("nvidia:0", COUNTER_J, "lost");
    tree_expect_gap("nvidia:0", COUNTER_J, "lost");
    tree_expect_gap("nvidia:1", POWER_W, "reported an error");
    assert_int_equal(count_nvml_calls(COUNTER_CALL), 2);
}

static void a_counter_alone_is_enough(void **state)
{
    (void)state;
    open_nvidia_machine(ALWAYS_FAILS(POWER_CALL, 3) "gpu H100 gpu P100");
    assert_int_equal(channel_of("nvidia:0")->quantities & ENERGY_QUANTITIES, BIT(COUNTER_J));
    assert_unreadable("nvidia:1", "neither power nor energy");
}

static void a_missing_symbol_costs_only_its_reading(void **state)
{
    (void)state;
    open_nvidia_build("old", "gpu H100");
    assert_int_equal(channel_of("nvidia:0")->quantities & ENERGY_QUANTITIES, BIT(POWER_W));
    assert_reads_status();
    open_nvidia_build("future", "gpu H100");
    assert_reads_status();
    open_nvidia_build("broken", "gpu H100");
    assert_unreadable("nvidia:0", "lacks a function");
}

static void no_gpu_is_absent_with_a_remedy(void **state)
{
    (void)state;
    add_pci_device("0000:01:00.0", "0x1002", "0x030000");
    add_pci_device("0000:02:00.0", "0x10de", "0x068000");
    add_pci_device("0000:03:00.0", "0x10de", "0x030200");
    tree_write("bus/pci/devices/0000:03:00.0", "uevent", "DRIVER=vfio-pci\nPCI_CLASS=30200\n");
    struct discovery *found = open_nvidia_machine(ALWAYS_FAILS("nvmlInit_v2", 9));
    assert_int_equal(found->sensors.count, 0);
    assert_non_null(strstr(found->reason.message, "not loaded"));
    assert_non_null(strstr(found->remedy.message, "modprobe"));
    assert_int_equal(open_nvidia_machine("")->sensors.count, 0);
}

static void a_gpu_without_a_driver_is_visible_and_unreadable(void **state)
{
    (void)state;
    add_pci_device("0000:17:00.0", "0x10de", "0x030200");
    add_pci_device("0000:ca:00.0", "0x10de", "0x030000");
    assert_int_equal(open_nvidia_machine(ALWAYS_FAILS("nvmlInit_v2", 9))->visible.count, 2);
    assert_unreadable("nvidia:1", "modprobe");
    assert_string_equal(channel_of("nvidia:1")->uid, "nvidia:0000:ca:00.0");
}

static void a_failing_driver_shows_that_there_is_a_gpu(void **state)
{
    (void)state;
    struct discovery *found = open_nvidia_machine(ALWAYS_FAILS("nvmlInit_v2", 18));
    assert_int_equal(found->visible.count, 1);
    assert_unreadable("nvidia:0", "version mismatch");
    assert_non_null(strstr(found->reason.message, "version mismatch"));
}

static void a_gh200_counter_belongs_to_its_module(void **state)
{
    (void)state;
    struct discovery *found =
        open_nvidia_machine("gpu GH200 bus 9 gpu GH200 bus 1 refused_scope 1");
    const struct sensor *gpu = tree_sensor("nvidia:0");
    const struct sensor *module = tree_sensor("nvidia:0:module");
    assert_int_equal(module->channel.kind, KIND_MODULE);
    assert_string_equal(gpu->channel.parent_uid, module->channel.uid);
    assert_int_equal(gpu->channel.quantities, ALL_QUANTITIES & ~BIT(COUNTER_J));
    assert_int_equal(module->channel.quantities, ENERGY_QUANTITIES);
    assert_true(gpu->socket == 1 && module->socket == 1);
    assert_near(tree_read("nvidia:0", POWER_W), 100, 0);
    assert_near(tree_read("nvidia:0:module", POWER_W), 200, 0);
    assert_near(tree_read("nvidia:0:module", INSTANT_POWER_W), 200, 0);

    assert_int_equal(tree_sensor("nvidia:1:module")->socket, 0);
    assert_int_equal(channel_of("nvidia:1:module")->quantities, BIT(COUNTER_J));
    assert_int_equal(found->visible.count, 2);
    assert_string_equal(found->sensors.items[found->visible.items[0]].channel.id, "nvidia:1");
}

static void a_gh200_among_hidden_ones_is_placed_only_by_the_kernel(void **state)
{
    (void)state;
    add_pci_device("0000:01:00.0", "0x10de", "0x030200");
    add_pci_device("0000:1a:00.0", "0x10de", "0x030200");
    open_nvidia_machine("gpu GH200 bus 26");
    assert_int_equal(tree_sensor("nvidia:0:module")->socket, UNKNOWN_SOCKET);
    tree_write("bus/pci/devices/0000:1a:00.0", "numa_node", "1\n");
    open_nvidia_machine("gpu GH200 bus 26");
    assert_int_equal(tree_sensor("nvidia:0:module")->socket, 1);
}

static bool child_is_refused(struct discovery *inherited)
{
    struct sample sample = {0};
    const char *cause =
        nvidia_source.read(inherited->sensors.items[0].device, ALL_QUANTITIES, &sample);
    struct discovery own = {0};
    nvidia_source.open(&own);
    bool refused = cause && strstr(cause, "forked") && isnan(sample.values[POWER_W]) &&
                   strstr(own.reason.message, "forked") && own.visible.count == 1;
    discovery_close(&own, &nvidia_source);
    discovery_close(inherited, &nvidia_source);
    return refused;
}

static void a_forked_child_never_calls_the_driver(void **state)
{
    (void)state;
    struct discovery *found = open_nvidia_machine("gpu H100");
    pid_t child = fork();
    if (child == 0)
        _exit(!child_is_refused(found));
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    assert_int_equal(count_nvml_calls("forked"), 0);
    assert_near(tree_read("nvidia:0", POWER_W), 100, 0);
}

static void *read_often(void *device)
{
    struct sample sample = {0};
    for (int i = 0; i < 200; i++)
        nvidia_source.read(device, ALL_QUANTITIES, &sample);
    return NULL;
}

static void devices_are_read_from_different_threads(void **state)
{
    (void)state;
    struct discovery *found = open_nvidia_machine("gpu H100 read_loss_s 0.01 gpu GH200");
    pthread_t threads[3];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, read_often, found->sensors.items[i].device);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(count_nvml_calls("nvmlDeviceGetMemoryInfo"), 600);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TREE_TEST(every_quantity_is_read_in_its_unit),
        TREE_TEST(each_model_has_its_timing),
        TREE_TEST(opening_leaves_the_counter_alone),
        TREE_TEST(an_unsupported_reading_is_asked_for_once),
        TREE_TEST(a_failed_read_gives_its_cause_and_is_tried_again),
        TREE_TEST(a_counter_alone_is_enough),
        TREE_TEST(a_missing_symbol_costs_only_its_reading),
        TREE_TEST(no_gpu_is_absent_with_a_remedy),
        TREE_TEST(a_gpu_without_a_driver_is_visible_and_unreadable),
        TREE_TEST(a_failing_driver_shows_that_there_is_a_gpu),
        TREE_TEST(a_gh200_counter_belongs_to_its_module),
        TREE_TEST(a_gh200_among_hidden_ones_is_placed_only_by_the_kernel),
        TREE_TEST(a_forked_child_never_calls_the_driver),
        TREE_TEST(devices_are_read_from_different_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
