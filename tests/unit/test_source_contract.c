/* What sensors/source.h asks of every source. A new source must be given hardware in add_machine().
 */
#include "base/names.h"
#include "sensors/source.h"
#include "unit/check.h"
#include "unit/sysfs_tree.h"

#include <glob.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void add_machine(void)
{
    const uint64_t no_origin = 0;
    tree_write("nvml", "config", "driver 550.54.15\ngpu GH200 module_w 100\ngpu A100\n");
    tree_write("nvml", "events", "%s", "0 M -1 30000 11\n0 M -1 0 12\n0 G -1 5000 13\n");
    tree_write_bytes("nvml", "state", &no_origin, sizeof no_origin);
    setenv("FAKE_NVML_DIR", tree_path("nvml", "."), 1);

    struct amd_table_bytes table = amd_table_new(1, 3);
    amd_table_set(&table, 24, 8, 1 << 20);
    amd_table_set(&table, 112, 8, 1);
    tree_write_bytes(tree_add_amd_gpu(0, "0000:10:00.0", 0x740f), "gpu_metrics", table.bytes,
                     sizeof table.bytes);
    tree_add_amd_gpu(1, "0000:20:00.0", 0x738c);
    tree_add_kfd_node(1, 0x10, 4001, 104);
    tree_add_kfd_process(11, 4001, 4096, 26);
    tree_add_acpi_meter(0, "Module Power Socket 0", 400);
    tree_add_acpi_meter(1, "Grace Power Socket 0", 80);
    tree_add_acpi_meter(2, "", 900);
    tree_add_rapl_zone("intel-rapl:0", "package-0", 1000);
    tree_add_rapl_zone("intel-rapl:0:0", "core", 500);
    tree_write("class/drm/card2/device", "uevent",
               "PCI_ID=8086:E20B\nPCI_SLOT_NAME=0000:30:00.0\n");
    tree_write("class/drm/card2/device/hwmon/hwmon5", "name", "xe\n");
    tree_write("class/drm/card2/device/hwmon/hwmon5", "energy1_input", "2000000\n");
    tree_write("class/drm/card2/device/hwmon/hwmon5", "energy2_input", "1000000\n");
    tree_write("class/drm/card2/device/hwmon/hwmon5", "temp2_input", "50000\n");
    tree_write("class/drm/card2/device/drm/renderD130", "dev", "226:130\n");
    tree_add_descriptor(11, 3, "/dev/dri/renderD130",
                        "drm-client-id:\t1\ndrm-cycles-ccs:\t5\ndrm-total-cycles-ccs:\t50\n");
    for (int rail = 0; rail < 2; rail++) {
        const char *chip = "bus/i2c/drivers/ina3221x/6-0040/iio:device0";
        tree_write(chip, rail ? "rail_name_1" : "rail_name_0", rail ? "VDD_GPU\n" : "VDD_IN\n");
        tree_write(chip, rail ? "in_power1_input" : "in_power0_input", rail ? "0\n" : "900\n");
    }
    tree_write("class/hwmon/hwmon3", "name", "amd_hsmp_hwmon\n");
    tree_write("class/hwmon/hwmon3", "power1_input", "120000000\n");
    tree_write("class/ipmi/ipmi0", "dev", "240:0\n");
    tree_write("bmc", "answer", "Instantaneous power reading: 900 Watts\n");
    setenv("FAKE_BMC_DIR", tree_path("bmc", "."), 1);
    tree_request.meter_command = "echo 950";
    tree_add_cray_meter("", 5000, 900);
    tree_add_cray_meter("accel0_", 2000, 300);
    tree_add_gc_inventory("id: 0\nboard serial number: 1\nboard ipu index: 0\nboard type: M2000\n"
                          "ipu power: 50 W\ntotal board power: 120 W\n");
}

static bool has_uid(const struct discovery *found, const char *uid)
{
    for (size_t i = 0; i < found->sensors.count; i++)
        if (strcmp(found->sensors.items[i].channel.uid, uid) == 0)
            return true;
    return false;
}

static void an_absent_source_says_why_and_what_to_do(void **state)
{
    (void)state;
    unsetenv("FAKE_NVML_DIR");
    for (const struct source *const *source = all_sources; *source; source++) {
        const struct discovery *found = tree_open(*source);
        bool is_estimate = !source[1];
        assert_int_equal(found->sensors.count, is_estimate);
        assert_int_equal(found->visible.count, 0);
        assert_true(is_estimate || (found->reason.message[0] && found->remedy.message[0]));
    }
}

static void check_description(const struct discovery *found, const struct channel *channel)
{
    assert_true(channel->id[0] && channel->uid[0] && channel->name[0]);
    assert_null(strpbrk(channel->id, ", \n"));
    assert_in_range(channel->kind, 0, KIND_COUNT - 1);
    assert_true(channel->quantities & ENERGY_QUANTITIES);
    assert_int_equal(channel->quantities & ~ALL_QUANTITIES, 0);
    assert_int_equal(!channel->throttle_reasons, !(channel->quantities & BIT(THROTTLE_BITS)));
    assert_true(channel->power.period_s >= 0 && channel->power.window_s >= 0);
    assert_true(channel->counter_period_s >= 0 && channel->counter_range_j >= 0);
    assert_true(channel->rated_power_w >= 0);
    assert_true(channel->shared || channel->kind != KIND_NODE);
    assert_string_not_equal(channel->parent_uid, channel->uid);
    assert_true(!channel->parent_uid[0] || has_uid(found, channel->parent_uid));
}

static void channels_are_described_and_named_once(void **state)
{
    (void)state;
    struct names ids = {0};
    struct names uids = {0};
    int count = 0;
    add_machine();
    for (const struct source *const *source = all_sources; *source; source++) {
        const struct discovery *found = tree_open(*source);
        assert_true(found->sensors.count > 0);
        for (size_t i = 0; i < found->sensors.count; i++, count++) {
            const struct channel *channel = &found->sensors.items[i].channel;
            check_description(found, channel);
            assert_int_equal(channel->estimated, !source[1]);
            assert_int_equal(names_add(&ids, channel->id), count);
            assert_int_equal(names_add(&uids, channel->uid), count);
        }
        for (size_t i = 0; i < found->visible.count; i++) {
            assert_in_range(found->visible.items[i], 0, found->sensors.count - 1);
            const struct sensor *gpu = &found->sensors.items[found->visible.items[i]];
            assert_true(kind_is_accelerator(gpu->channel.kind) || gpu->reach == REACH_SOC);
        }
    }
    names_free(&ids);
    names_free(&uids);
}

static void uids_do_not_depend_on_what_the_job_can_see(void **state)
{
    (void)state;
    add_machine();
    for (const struct source *const *source = all_sources; *source; source++) {
        struct discovery everything = {.request = tree_request};
        unsetenv("CUDA_VISIBLE_DEVICES");
        (*source)->open(&everything);
        setenv("CUDA_VISIBLE_DEVICES", "1", 1);
        const struct discovery *found = tree_open(*source);
        assert_int_equal(found->sensors.count, everything.sensors.count);
        for (size_t i = 0; i < found->sensors.count; i++)
            assert_string_equal(found->sensors.items[i].channel.uid,
                                everything.sensors.items[i].channel.uid);
        discovery_close(&everything, *source);
    }
}

struct reader {
    pthread_t thread;
    const struct source *source;
    const struct sensor *sensor;
    int mistakes;
};

static void *read_every_subset(void *self)
{
    struct reader *reader = self;
    unsigned all = reader->sensor->channel.quantities;
    for (unsigned wanted = all; wanted; wanted = (wanted - 1) & all) {
        struct sample sample = {0};
        reader->mistakes += reader->source->read(reader->sensor->device, wanted, &sample) != NULL;
        reader->mistakes += sample.present != wanted;
        for (enum quantity quantity = POWER_W; quantity <= COUNTER_J; quantity++)
            if (wanted & BIT(quantity))
                reader->mistakes +=
                    !isfinite(sample.values[quantity]) || sample.values[quantity] < 0;
    }
    return NULL;
}

/* Returns whether the source could tell. */
static bool check_use(const struct source *source, const struct sensor *sensor)
{
    struct device_use use = {0};
    bool is_told = source->read_use && sensor->channel.kind == KIND_GPU &&
                   source->read_use(sensor->device, &use);
    for (size_t i = 0; is_told && i < use.processes.count; i++) {
        const struct process_use *process = &use.processes.items[i];
        assert_true(process->pid >= 0);
        assert_true(process->holds || process->busy_percent != 0);
        assert_true(use.busy_unknown ? isnan(process->busy_percent)
                                     : process->busy_percent >= 0 && process->busy_percent <= 100);
        assert_true(use.busy_unknown || (use.error_percent > 0 && use.error_percent <= 100));
        for (size_t j = 0; j < i; j++)
            assert_int_not_equal(use.processes.items[j].pid, process->pid);
    }
    assert_true(use.busy_unknown || !use.obstacle);
    free(use.processes.items);
    return is_told;
}

static void read_all_at_once(const struct source *source, const struct discovery *found)
{
    struct reader readers[8];
    assert_in_range(found->sensors.count, 1, COUNT_OF(readers));
    for (size_t i = 0; i < found->sensors.count; i++) {
        readers[i] = (struct reader){.source = source, .sensor = &found->sensors.items[i]};
        assert_int_equal(pthread_create(&readers[i].thread, NULL, read_every_subset, &readers[i]),
                         0);
    }
    bool is_told = false;
    for (size_t i = 0; i < 2 * found->sensors.count; i++)
        is_told |= check_use(source, &found->sensors.items[i % found->sensors.count]);
    for (size_t i = 0; i < found->sensors.count; i++)
        pthread_join(readers[i].thread, NULL);
    assert_int_equal(is_told, source->read_use != NULL);
    for (size_t i = 0; i < found->sensors.count; i++)
        if (readers[i].mistakes > 0)
            fail_msg("%s gave wrong readings", readers[i].sensor->channel.id);
}

static void a_read_gives_just_what_was_wanted_even_while_use_is_read(void **state)
{
    (void)state;
    add_machine();
    for (const struct source *const *source = all_sources; *source; source++)
        read_all_at_once(*source, tree_open(*source));
}

static size_t count_paths(const char *pattern)
{
    glob_t paths = {0};
    glob(pattern, 0, NULL, &paths);
    size_t count = paths.gl_pathc;
    globfree(&paths);
    return count;
}

static void use_source(const struct source *source)
{
    struct discovery found = {.request = tree_request};
    source->open(&found);
    for (size_t i = 0; i < found.sensors.count; i++) {
        struct sample sample = {0};
        const struct sensor *sensor = &found.sensors.items[i];
        source->read(sensor->device, sensor->channel.quantities, &sample);
        check_use(source, sensor);
    }
    discovery_close(&found, source);
}

static void a_source_prints_nothing_and_leaves_nothing(void **state)
{
    (void)state;
    add_machine();
    for (const struct source *const *source = all_sources; *source; source++) {
        use_source(*source); /* a vendor's library may stay loaded, with files of its own */
        int printed = memfd_create("printed", 0);
        int out = dup(STDOUT_FILENO);
        int err = dup(STDERR_FILENO);
        size_t files = count_paths("/proc/self/fd/*");
        size_t threads = count_paths("/proc/self/task/*");
        fflush(NULL);
        dup2(printed, STDOUT_FILENO);
        dup2(printed, STDERR_FILENO);
        use_source(*source);
        fflush(NULL);
        dup2(out, STDOUT_FILENO);
        dup2(err, STDERR_FILENO);
        assert_int_equal(lseek(printed, 0, SEEK_END), 0);
        assert_int_equal(count_paths("/proc/self/fd/*"), files);
        assert_true(count_paths("/proc/self/task/*") <= threads);
        close(printed);
        close(out);
        close(err);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TREE_TEST(an_absent_source_says_why_and_what_to_do),
        TREE_TEST(channels_are_described_and_named_once),
        TREE_TEST(uids_do_not_depend_on_what_the_job_can_see),
        TREE_TEST(a_read_gives_just_what_was_wanted_even_while_use_is_read),
        TREE_TEST(a_source_prints_nothing_and_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
