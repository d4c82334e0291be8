#include "unit/check.h"
#include "unit/sysfs_tree.h"

#include <math.h>
#include <string.h>

#define MI210 0x740f
#define MI250 0x740c
#define MI300X 0x74a1
#define RX7600 0x7480
#define SOME_VRAM 4096

extern const struct source amd_source;

static void a_holder_has_vram_and_is_as_busy_as_its_share_of_the_units(void **state)
{
    (void)state;
    tree_add_amd_gpu(0, "0000:10:00.0", MI210);
    tree_add_amd_gpu(1, "0000:20:00.0", MI210);
    tree_add_kfd_node(1, 0x20, 4002, 104);
    tree_add_kfd_node(2, 0x10, 4001, 104);
    tree_add_kfd_process(11, 4001, SOME_VRAM, 26);
    tree_add_kfd_process(11, 4002, 0, 0);
    tree_add_kfd_process(12, 4001, SOME_VRAM, 78);
    tree_add_kfd_process(13, 4001, SOME_VRAM, 0);
    tree_open(&amd_source);

    const struct device_use *use = tree_use("amd:0");
    assert_int_equal(use->processes.count, 3);
    assert_false(use->busy_unknown);
    assert_near(use->error_percent, 50, 0);
    tree_expect_process(11, HOLDS, 25, 0);
    tree_expect_process(12, HOLDS, 75, 0);
    tree_expect_process(13, HOLDS, 0, 0);
    assert_int_equal(tree_use("amd:1")->processes.count, 0);
}

static void without_occupancy_only_the_holders_are_known(void **state)
{
    (void)state;
    tree_add_amd_gpu(0, "0000:10:00.0", RX7600);
    tree_add_kfd_node(1, 0x10, 4001, 32);
    tree_add_kfd_process(11, 4001, SOME_VRAM, NO_OCCUPANCY);
    tree_open(&amd_source);
    const struct device_use *use = tree_use("amd:0");
    assert_true(use->busy_unknown && !use->obstacle);
    tree_expect_process(11, HOLDS, NAN, 0);
}

static void a_cards_dies_count_together(void **state)
{
    (void)state;
    tree_add_amd_gpu(0, "0000:10:00.0", MI250);
    tree_remove(tree_add_amd_gpu(1, "0000:20:00.0", MI250), "hwmon/hwmon3/power1_average");
    tree_add_kfd_node(1, 0x10, 4001, 100);
    tree_add_kfd_node(2, 0x20, 4002, 100);
    tree_add_kfd_process(11, 4001, SOME_VRAM, 50);
    tree_add_kfd_process(11, 4002, SOME_VRAM, 20);
    tree_add_kfd_process(12, 4002, SOME_VRAM, 80);
    tree_open(&amd_source);
    assert_int_equal(tree_use("amd:0")->processes.count, 2);
    tree_expect_process(11, HOLDS, 35, 0);
    tree_expect_process(12, HOLDS, 40, 0);
}

static void a_hidden_partition_is_an_obstacle(void **state)
{
    (void)state;
    tree_write(tree_add_amd_gpu(0, "0000:10:00.0", MI300X), "current_compute_partition", "DPX\n");
    tree_add_kfd_node(1, 0x10, 4001, 152);
    tree_add_kfd_process(11, 4001, SOME_VRAM, 76);
    tree_open(&amd_source);
    const struct device_use *use = tree_use("amd:0");
    assert_true(use->busy_unknown && strstr(use->obstacle, "hidden"));
    tree_expect_process(11, HOLDS, NAN, 0);
}

static void fdinfo_tells_of_a_radeon_but_is_not_read_for_an_instinct(void **state)
{
    (void)state;
    tree_write(tree_add_amd_gpu(0, "0000:10:00.0", RX7600), "drm/renderD128/dev", "226:128\n");
    tree_write(tree_add_amd_gpu(1, "0000:20:00.0", MI210), "drm/renderD129/dev", "226:129\n");
    tree_add_descriptor(11, 3, "/dev/dri/renderD128",
                        "drm-client-id: 1\ndrm-engine-compute: 9 ns\n");
    tree_add_descriptor(11, 4, "/dev/dri/renderD129",
                        "drm-client-id: 2\ndrm-engine-compute: 9 ns\n");
    tree_open(&amd_source);
    assert_non_null(tree_use("amd:0"));
    assert_non_null(tree_use("amd:0"));
    tree_expect_process(11, HOLDS, 0, 0);
    assert_null(tree_use("amd:1"));
}

static void a_suspended_gpu_is_not_asked(void **state)
{
    (void)state;
    tree_write(tree_add_amd_gpu(0, "0000:10:00.0", MI210), "power/runtime_status", "suspended\n");
    tree_add_kfd_node(1, 0x10, 4001, 104);
    tree_add_kfd_process(11, 4001, SOME_VRAM, 26);
    tree_open(&amd_source);
    assert_null(tree_use("amd:0"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TREE_TEST(a_holder_has_vram_and_is_as_busy_as_its_share_of_the_units),
        TREE_TEST(without_occupancy_only_the_holders_are_known),
        TREE_TEST(a_cards_dies_count_together),
        TREE_TEST(a_hidden_partition_is_an_obstacle),
        TREE_TEST(fdinfo_tells_of_a_radeon_but_is_not_read_for_an_instinct),
        TREE_TEST(a_suspended_gpu_is_not_asked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
