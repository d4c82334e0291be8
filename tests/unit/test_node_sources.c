/* RAPL, the ACPI meters and Cray's counters. */
#include "sensors/source.h"
#include "unit/check.h"
#include "unit/sysfs_tree.h"

#include <string.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

extern const struct source rapl_source, grace_source, cray_source;

static void expect_place(const char *id, enum kind kind, const char *parent_id)
{
    const struct channel *channel = &tree_sensor(id)->channel;
    assert_int_equal(channel->kind, kind);
    assert_string_equal(channel->parent_uid, parent_id ? tree_sensor(parent_id)->channel.uid : "");
}

static void rapl_zones_go_by_name(void **state)
{
    (void)state;
    tree_add_rapl_zone("intel-rapl:0", "psys", 1);
    tree_add_rapl_zone("intel-rapl:1", "package-0", 2500000);
    tree_add_rapl_zone("intel-rapl:1:0", "dram", 3);
    tree_add_rapl_zone("intel-rapl:1:1", "core", 4);
    tree_add_rapl_zone("intel-rapl-mmio:0", "package-0", 5);
    tree_add_rapl_zone("intel-rapl-mmio:0:0", "dram", 6);
    tree_add_rapl_zone("intel-rapl-mmio:1", "package-1", 7);
    assert_int_equal(tree_open(&rapl_source)->sensors.count, 7);
    expect_place("rapl:psys", KIND_NODE, NULL);
    expect_place("rapl:package-0", KIND_CPU, NULL);
    expect_place("rapl:package-0:dram", KIND_MEMORY, NULL);
    expect_place("rapl:package-0:core", KIND_CPU, "rapl:package-0");
    expect_place("rapl:package-0:mmio", KIND_CPU, "rapl:package-0");
    expect_place("rapl:package-0:dram:mmio", KIND_MEMORY, "rapl:package-0:dram");
    expect_place("rapl:package-1:mmio", KIND_CPU, NULL);
    assert_near(tree_read("rapl:package-0", COUNTER_J), 2.5, 0);
    assert_near(tree_sensor("rapl:package-0")->channel.counter_range_j, 262143.32885, 1e-9);
    assert_true(tree_sensor("rapl:package-0")->channel.shared);
}

static void rapl_dies_that_mirror_count_once(void **state)
{
    (void)state;
    tree_add_rapl_zone("intel-rapl:0", "package-0-die-0", 7000000);
    tree_add_rapl_zone("intel-rapl:1", "package-0-die-1", 7000000);
    tree_add_rapl_zone("intel-rapl:2", "package-1-die-0", 7000000);
    tree_add_rapl_zone("intel-rapl:3", "package-1-die-1", 7000061);
    tree_open(&rapl_source);
    expect_place("rapl:package-0-die-1", KIND_CPU, "rapl:package-0-die-0");
    expect_place("rapl:package-1-die-0", KIND_CPU, NULL);
    expect_place("rapl:package-1-die-1", KIND_CPU, NULL);
}

static void rapl_that_is_root_only_gives_one_note(void **state)
{
    (void)state;
    chmod(tree_path(tree_add_rapl_zone("intel-rapl:0", "package-0", 1), "energy_uj"), 0);
    chmod(tree_path(tree_add_rapl_zone("intel-rapl:1", "package-1", 1), "energy_uj"), 0);
    setfsuid(65534); /* takes effect only for root, whom modes do not stop */
    const struct discovery *found = tree_open(&rapl_source);
    setfsuid(geteuid());
    assert_int_equal(found->sensors.count, 0);
    assert_int_equal(found->notes.list.count, 1);
    assert_non_null(strstr(found->notes.list.items[0].text, "intel-rapl:0/energy_uj"));
    assert_non_null(strstr(found->notes.list.items[0].text, "chmod"));
    assert_non_null(strstr(found->remedy.message, "chmod"));
}

static void damaged_numbers_are_gaps(void **state)
{
    (void)state;
    static const char *const damaged[] = {
        "",     "\n",    "25",    "12x4\n",
        "-5\n", "1 2\n", "1e6\n", "99999999999999999999999999999999999999999\n"};
    const char *zone = tree_add_rapl_zone("intel-rapl:0", "package-0", 1);
    const char *rail = tree_add_acpi_meter(0, "Grace Power Socket 0", 80);
    for (size_t i = 0; i < COUNT_OF(damaged); i++) {
        tree_write(zone, "energy_uj", "%s", damaged[i]);
        tree_open(&rapl_source);
        tree_expect_gap("rapl:package-0", COUNTER_J, "energy_uj");
        tree_write(rail, "power1_average", "%s", damaged[i]);
        tree_open(&grace_source);
        tree_expect_gap("grace:0", POWER_W, "power1_average");
    }
}

static void grace_rails_nest_at_either_location(void **state)
{
    (void)state;
    tree_add_acpi_meter(1, "SysIO Power Socket 0", 1);
    tree_add_acpi_meter(2, "CPU Power Socket 0", 50);
    tree_add_acpi_meter(3, "Grace Power Socket 0", 80);
    tree_add_acpi_meter(4, "Module Power Socket 0", 400);
    tree_add_acpi_meter(5, "CPU Power Socket 1", 60);
    tree_write("class/hwmon/hwmon6", "power1_oem_info", "Grace Power Socket 1\n");
    tree_write("class/hwmon/hwmon6", "power1_average", "90250000\n");
    tree_write("class/hwmon/hwmon7", "name", "amdgpu\n");
    tree_write("class/hwmon/hwmon7", "power1_average", "90250000\n");
    assert_int_equal(tree_open(&grace_source)->sensors.count, 6);
    expect_place("grace:0:module", KIND_MODULE, NULL);
    expect_place("grace:0", KIND_CPU, "grace:0:module");
    expect_place("grace:0:cpu", KIND_CPU, "grace:0");
    expect_place("grace:0:sysio", KIND_CPU, "grace:0");
    expect_place("grace:1", KIND_CPU, NULL);
    expect_place("grace:1:cpu", KIND_CPU, "grace:1");
    assert_near(tree_read("grace:0:module", POWER_W), 400, 0);
    assert_near(tree_read("grace:1", POWER_W), 90.25, 0);
    assert_near(tree_sensor("grace:0")->channel.power.window_s, 0.05, 1e-12);
}

static void an_unknown_rail_is_never_added(void **state)
{
    (void)state;
    tree_add_acpi_meter(1, "Grace Power Socket 0", 80);
    tree_add_acpi_meter(2, "DRAM Power Socket 0", 20);
    tree_add_acpi_meter(3, "DRAM Power Socket 1", 20);
    tree_open(&grace_source);
    expect_place("grace:0:hwmon2", KIND_CPU, "grace:0");
    assert_true(notes_have_named(&tree_sensor("grace:0:hwmon2")->notes, "unknown_rail"));
    assert_int_equal(tree_sensor("grace:1:hwmon3")->channel.quantities, 0);
}

static void other_acpi_meters_are_the_node(void **state)
{
    (void)state;
    tree_add_acpi_meter(0, "", 0);
    tree_write(tree_add_acpi_meter(1, "", 12), "power1_is_battery", "1\n");
    assert_non_null(strstr(tree_open(&grace_source)->reason.message, "reads 0 W"));
    tree_write(tree_add_acpi_meter(2, "", 750), "power1_average_interval", "300000\n");
    assert_int_equal(tree_open(&grace_source)->sensors.count, 1);
    expect_place("acpi:0", KIND_NODE, NULL);
    assert_near(tree_read("acpi:0", POWER_W), 750, 0);
    assert_true(notes_have_named(&tree_sensor("acpi:0")->notes, "slow_sensor"));
}

static void cray_counters_are_read(void **state)
{
    (void)state;
    tree_add_cray_meter("", 900000, 1800);
    tree_add_cray_meter("cpu_", 5000, 200);
    tree_add_cray_meter("cpu1_", 2000, 90);
    tree_add_cray_meter("memory_", 3000, 80);
    tree_add_cray_meter("accel3_", 7000, 350);
    tree_add_cray_meter("accel2_", 0, 0);
    assert_int_equal(tree_open(&cray_source)->sensors.count, 5);
    expect_place("cray:cpu1", KIND_CPU, "cray:cpu");
    expect_place("cray:memory", KIND_MEMORY, NULL);
    assert_true(tree_sensor("cray:accel3")->channel.fallback);
    assert_false(tree_sensor("cray:node")->channel.fallback);
    assert_near(tree_read("cray:node", COUNTER_J), 900000, 0);
    assert_near(tree_read("cray:accel3", POWER_W), 350, 0);

    tree_write("cray/pm_counters", "power", "1750 W\n");
    assert_near(tree_read("cray:node", POWER_W), 1750, 0);
    static const char *const damaged[] = {"", "17", "17 ", "1750 J\n", "-3 W\n", "W\n", "17 Wh\n"};
    for (size_t i = 0; i < COUNT_OF(damaged); i++) {
        tree_write("cray/pm_counters", "power", "%s", damaged[i]);
        tree_expect_gap("cray:node", POWER_W, "pm_counters/power");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TREE_TEST(rapl_zones_go_by_name),
        TREE_TEST(rapl_dies_that_mirror_count_once),
        TREE_TEST(rapl_that_is_root_only_gives_one_note),
        TREE_TEST(damaged_numbers_are_gaps),
        TREE_TEST(grace_rails_nest_at_either_location),
        TREE_TEST(an_unknown_rail_is_never_added),
        TREE_TEST(other_acpi_meters_are_the_node),
        TREE_TEST(cray_counters_are_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
