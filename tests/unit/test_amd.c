#include "base/text.h"
#include "unit/check.h"
#include "unit/sysfs_tree.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <unistd.h>

#define MI100 0x738c
#define MI210 0x740f
#define MI250 0x740c
#define MI300A 0x74a0
#define MI300X 0x74a1
#define AVERAGE "hwmon/hwmon3/power1_average"
#define INPUT "hwmon/hwmon3/power1_input"

extern const struct source amd_source;

static void write_table(const char *folder, int format, int content, int power_w, int counter_j)
{
    struct amd_table_bytes table = amd_table_new(format, content);
    amd_table_set(&table, 22, 2, (uint64_t)power_w);
    amd_table_set(&table, 24, 8, (uint64_t)counter_j << 16);
    tree_write_bytes(folder, "gpu_metrics", table.bytes, sizeof table.bytes);
}

static void add_kfd_node(int node, int bus, int function, unsigned unique_id)
{
    char folder[64];
    snprintf(folder, sizeof folder, "class/kfd/kfd/topology/nodes/%d", node);
    tree_write(folder, "properties", "simd_count %d\nlocation_id %d\ndomain 0\nunique_id %u\n",
               bus ? 440 : 0, bus << 8 | function, unique_id);
}

static void expect_visible(const char *ids)
{
    const struct discovery *found = tree_open(&amd_source);
    struct text listed = {0};
    for (size_t i = 0; i < found->visible.count; i++)
        text_printf(&listed, "%s%s", i ? " " : "",
                    found->sensors.items[found->visible.items[i]].channel.id);
    assert_string_equal(text_string(&listed), ids);
    text_free(&listed);
}

static void either_power_file_will_do(void **state)
{
    (void)state;
    tree_add_amd_gpu(1, "0000:03:00.0", MI210);
    const char *folder = tree_add_amd_gpu(0, "0000:83:00.0", MI300X);
    tree_write(folder, AVERAGE, "%s", ""); /* listed, but the driver refuses it */
    tree_write(folder, INPUT, "250500000\n");
    tree_write("class/drm/card2/device", "vendor", "0x10de\n");
    tree_write("class/drm/card0-DP-1/device", "vendor", "0x1002\n");

    assert_int_equal(tree_open(&amd_source)->sensors.count, 2);
    assert_string_equal(tree_sensor("amd:0")->channel.uid, "0000:03:00.0");
    assert_near(tree_read("amd:0", POWER_W), 100, 0);
    assert_near(tree_read("amd:1", POWER_W), 250.5, 0);
    assert_int_equal(tree_sensor("amd:1")->notes.list.count, 0);
}

static void status_comes_in_the_models_units(void **state)
{
    (void)state;
    const char *folder = tree_add_amd_gpu(0, "0000:03:00.0", MI210);
    tree_write(folder, "hwmon/hwmon3/freq1_input", "1700000000\n");
    tree_write(folder, "hwmon/hwmon3/freq2_input", "1600000000\n");
    tree_write(folder, "hwmon/hwmon3/temp1_input", "50000\n");
    tree_write(folder, "hwmon/hwmon3/temp2_input", "61500\n");
    tree_write(folder, "hwmon/hwmon3/power1_cap", "250000000\n");
    tree_write(folder, "hwmon/hwmon3/power1_cap_max", "300000000\n");
    tree_write(folder, "gpu_busy_percent", "87\n");
    tree_write(folder, "mem_info_vram_used", "2147483648\n");
    tree_open(&amd_source);
    assert_near(tree_read("amd:0", CLOCK_MHZ), 1700, 0);
    assert_near(tree_read("amd:0", MEMORY_CLOCK_MHZ), 1600, 0);
    assert_near(tree_read("amd:0", TEMPERATURE_C), 61.5, 0);
    assert_near(tree_read("amd:0", POWER_LIMIT_W), 250, 0);
    assert_near(tree_read("amd:0", UTILISATION_PERCENT), 87, 0);
    assert_near(tree_read("amd:0", MEMORY_USED_MIB), 2048, 0);
    assert_near(tree_sensor("amd:0")->channel.rated_power_w, 300, 0);
    assert_int_equal(tree_sensor("amd:0")->channel.throttle_reasons, 0);
}

static void only_older_counters_wrap(void **state)
{
    (void)state;
    write_table(tree_add_amd_gpu(0, "0000:03:00.0", MI100), 1, 3, 100, 500);
    write_table(tree_add_amd_gpu(1, "0000:04:00.0", MI210), 1, 3, 100, 500);
    tree_open(&amd_source);
    assert_near(tree_read("amd:0", COUNTER_J), 500, 0);
    assert_near(tree_sensor("amd:0")->channel.counter_range_j, 65536, 0);
    assert_near(tree_sensor("amd:1")->channel.counter_range_j, 0, 0);
}

static void an_unknown_or_damaged_table_leaves_hwmon(void **state)
{
    (void)state;
    write_table(tree_add_amd_gpu(0, "0000:03:00.0", MI300X), 1, 42, 999, 500);
    tree_write(tree_add_amd_gpu(1, "0000:04:00.0", MI300X), "gpu_metrics", "nonsense");
    tree_open(&amd_source);
    assert_int_equal(tree_sensor("amd:0")->channel.quantities, BIT(POWER_W));
    assert_near(tree_read("amd:0", POWER_W), 100, 0);
    assert_true(notes_have_named(&tree_sensor("amd:0")->notes, "metrics_unknown"));
    assert_true(notes_have_named(&tree_sensor("amd:1")->notes, "metrics_unreadable"));
}

static void the_table_gives_power_where_hwmon_has_none(void **state)
{
    (void)state;
    const char *folder = tree_add_amd_gpu(0, "0000:03:00.0", MI210);
    tree_remove(folder, AVERAGE);
    assert_string_not_equal(tree_open(&amd_source)->remedy.message, "");
    assert_int_equal(tree_sensor("amd:0")->channel.quantities, 0);
    assert_true(notes_have_named(&tree_sensor("amd:0")->notes, "unreadable"));
    write_table(folder, 1, 3, 222, 500);
    tree_open(&amd_source);
    assert_near(tree_read("amd:0", POWER_W), 222, 0);
}

static void damage_in_a_run_is_a_gap(void **state)
{
    (void)state;
    const char *folder = tree_add_amd_gpu(0, "0000:03:00.0", MI210);
    write_table(folder, 1, 3, 100, 500);
    tree_open(&amd_source);
    assert_int_equal(truncate(tree_path(folder, "gpu_metrics"), 28), 0);
    tree_expect_gap("amd:0", COUNTER_J, "gpu_metrics is garbled or cut short");
    tree_write(folder, "gpu_metrics", "%s", "");
    tree_expect_gap("amd:0", COUNTER_J, "gpu_metrics is empty");
    tree_remove(folder, "gpu_metrics");
    tree_expect_gap("amd:0", COUNTER_J, "gpu_metrics is missing");
    assert_near(tree_read("amd:0", POWER_W), 100, 0);
    tree_write(folder, AVERAGE, "25");
    tree_expect_gap("amd:0", POWER_W, "cut short");
    tree_write(folder, AVERAGE, "0\n");
    tree_expect_gap("amd:0", POWER_W, "reads 0 W");
}

static void a_suspended_gpu_is_not_woken(void **state)
{
    (void)state;
    const char *folder = tree_add_amd_gpu(0, "0000:03:00.0", MI250);
    write_table(folder, 1, 3, 100, 500);
    tree_write(folder, "gpu_busy_percent", "0\n");
    tree_write(folder, "hwmon/hwmon3/power1_cap_max", "300000000\n");
    tree_write(folder, "power/runtime_status", "suspended\n");
    static const char *const waking[] = {"gpu_metrics", "gpu_busy_percent", AVERAGE,
                                         "hwmon/hwmon3/power1_cap_max"};
    int watcher = inotify_init1(IN_NONBLOCK);
    for (size_t i = 0; i < COUNT_OF(waking); i++)
        assert_true(inotify_add_watch(watcher, tree_path(folder, waking[i]), IN_OPEN) > 0);

    char events[1024];
    tree_open(&amd_source);
    tree_expect_gap("amd:0", POWER_W, "suspended");
    tree_read("amd:0", UTILISATION_PERCENT);
    assert_int_equal(read(watcher, events, sizeof events), -1);
    tree_write(folder, "power/runtime_status", "active\n");
    assert_near(tree_read("amd:0", POWER_W), 100, 0);
    assert_true(read(watcher, events, sizeof events) > 0);
    close(watcher);
}

static void visible_lists_follow_kfd_order(void **state)
{
    (void)state;
    tree_add_amd_gpu(0, "0000:10:00.0", MI210);
    tree_add_amd_gpu(1, "0000:20:00.0", MI210);
    tree_add_amd_gpu(2, "0000:30:00.0", MI210);
    setenv("ROCR_VISIBLE_DEVICES", "1", 1);
    expect_visible("amd:1");
    assert_true(notes_have_named(&tree_open(&amd_source)->notes, "device_order"));

    add_kfd_node(0, 0, 0, 0);
    add_kfd_node(2, 0x30, 0, 0xaaa);
    add_kfd_node(9, 0x10, 0, 0xbbb);
    add_kfd_node(10, 0x20, 0, 0xccc);
    expect_visible("amd:0");
    assert_int_equal(tree_open(&amd_source)->notes.list.count, 0);
    static const char *const cases[][2] = {
        {"2,0", "amd:1 amd:2"}, {"", ""},           {"1,1,0", "amd:0"},
        {"0,7,1", "amd:2"},     {"GPU-000000", ""}, {"GPU-0000000000000cc,1", "amd:1 amd:0"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        setenv("ROCR_VISIBLE_DEVICES", cases[i][0], 1);
        expect_visible(cases[i][1]);
    }
    setenv("CUDA_VISIBLE_DEVICES", "1", 1);
    expect_visible("amd:0");
    setenv("HIP_VISIBLE_DEVICES", "0", 1);
    expect_visible("amd:1");
    unsetenv("ROCR_VISIBLE_DEVICES");
    expect_visible("amd:2");
}

static void add_mi250_card(int first_card, int bus)
{
    for (int die = 0; die < 2; die++) {
        char address[16];
        snprintf(address, sizeof address, "0000:%02x:00.0", (bus + 5 * die) & 0xff);
        const char *folder = tree_add_amd_gpu(first_card + die, address, MI250);
        write_table(folder, 1, 3, die ? 0 : 400, die ? 0 : 9000);
        tree_write(folder, AVERAGE, die ? "0\n" : "400000000\n");
        add_kfd_node(1 + first_card + die, bus + 5 * die, 0, 0);
    }
}

static void an_mi250_card_counts_once(void **state)
{
    (void)state;
    add_mi250_card(0, 0xc1);
    add_mi250_card(2, 0xc9);
    expect_visible("amd:0 amd:0 amd:2 amd:2");
    assert_int_equal(tree_open(&amd_source)->sensors.count, 2);
    assert_false(tree_sensor("amd:2")->channel.shared);

    setenv("ROCR_VISIBLE_DEVICES", "3", 1);
    expect_visible("amd:2");
    assert_true(tree_sensor("amd:2")->channel.shared);
    assert_near(tree_read("amd:2", POWER_W), 400, 0);
}

static void a_second_die_alone_is_not_zero(void **state)
{
    (void)state;
    add_mi250_card(0, 0xc1);
    tree_remove("class/drm/card0/device", "vendor");
    tree_open(&amd_source);
    assert_int_equal(tree_sensor("amd:0")->channel.quantities, 0);
    assert_true(notes_have_named(&tree_sensor("amd:0")->notes, "unreadable"));
}

static void mi300_partitions_count_once(void **state)
{
    (void)state;
    tree_write(tree_add_amd_gpu(0, "0000:10:00.0", MI300X), "current_compute_partition", "DPX\n");
    tree_add_amd_gpu(1, "0000:10:00.1", MI300X);
    add_kfd_node(1, 0x10, 0, 1);
    expect_visible("amd:0"); /* as where a cgroup hides the other */
    assert_true(tree_sensor("amd:0")->channel.shared);
    add_kfd_node(2, 0x10, 1, 2);
    expect_visible("amd:0 amd:0");
    assert_int_equal(tree_open(&amd_source)->sensors.count, 1);
    assert_false(tree_sensor("amd:0")->channel.shared);
}

static void apus_say_that_they_cover_the_cpu(void **state)
{
    (void)state;
    const char *folder = tree_add_amd_gpu(0, "0001:02:00.0", MI300A);
    tree_write(folder, "local_cpulist", "24-47,120-143\n");
    tree_write("devices/system/cpu/cpu24/topology", "physical_package_id", "1\n");
    write_table(tree_add_amd_gpu(1, "0002:02:00.0", 0x1681), 2, 1, 0, 0);
    tree_open(&amd_source);
    assert_int_equal(tree_sensor("amd:0")->socket, 1);
    assert_false(tree_sensor("amd:0")->channel.fallback);
    assert_true(tree_sensor("amd:1")->channel.fallback);
    assert_true(notes_have_named(&tree_sensor("amd:0")->notes, "includes_cpu"));
    assert_true(notes_have_named(&tree_sensor("amd:1")->notes, "includes_cpu"));
    assert_false(notes_have_named(&tree_sensor("amd:1")->notes, "metrics_unknown"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TREE_TEST(either_power_file_will_do),
        TREE_TEST(status_comes_in_the_models_units),
        TREE_TEST(only_older_counters_wrap),
        TREE_TEST(an_unknown_or_damaged_table_leaves_hwmon),
        TREE_TEST(the_table_gives_power_where_hwmon_has_none),
        TREE_TEST(damage_in_a_run_is_a_gap),
        TREE_TEST(a_suspended_gpu_is_not_woken),
        TREE_TEST(visible_lists_follow_kfd_order),
        TREE_TEST(an_mi250_card_counts_once),
        TREE_TEST(a_second_die_alone_is_not_zero),
        TREE_TEST(mi300_partitions_count_once),
        TREE_TEST(apus_say_that_they_cover_the_cpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
