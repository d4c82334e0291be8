#include "unit/sysfs_tree.h"

#include "base/text.h"
#include "unit/check.h"

#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct request tree_request;
static char home[48]; /* holds the root, and what lies beside it */
static char root[64];
static const struct source *opened;
static struct discovery found;
static struct device_use use;

static void close_source(void)
{
    if (opened)
        discovery_close(&found, opened);
    opened = NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

int tree_setup(void **state)
{
    (void)state;
    tree_request = (struct request){0};
    unsetenv("ZE_AFFINITY_MASK");
    unsetenv("ROCR_VISIBLE_DEVICES");
    unsetenv("HIP_VISIBLE_DEVICES");
    unsetenv("CUDA_VISIBLE_DEVICES");
    setenv("PATH", "/usr/bin:/bin", 1);
    COPY_STRING(home,
                "/tmp/joules [tree] XXXXXX"); /* with characters that glob() treats specially */
    if (!mkdtemp(home) || chmod(home, 0755) != 0)
        return -1;
    snprintf(root, sizeof root, "%s/sys", home);
    return mkdir(root, 0755) == 0 ? setenv("JOULES_SYSFS_ROOT", root, 1) : -1;
}

int tree_teardown(void **state)
{
    (void)state;
    close_source();
    return nftw(home, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *tree_path(const char *folder, const char *file)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/%s", root, folder, file);
    return path;
}

void tree_write_bytes(const char *folder, const char *file, const void *bytes, size_t length)
{
    char path[PATH_MAX];
    COPY_STRING(path, tree_path(folder, file));
    for (char *slash = strchr(path + strlen(root), '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0755);
        *slash = '/';
    }
    FILE *stream = fopen(path, "wb");
    assert_non_null(stream);
    assert_int_equal(fwrite(bytes, 1, length, stream), length);
    assert_int_equal(fclose(stream), 0);
}

void tree_write(const char *folder, const char *file, const char *format, ...)
{
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    tree_write_bytes(folder, file, text, strlen(text));
}

void tree_remove(const char *folder, const char *file)
{
    assert_int_equal(unlink(tree_path(folder, file)), 0);
}

const char *tree_add_rapl_zone(const char *zone, const char *name, int64_t energy_uj)
{
    static char folder[64];
    snprintf(folder, sizeof folder, "class/powercap/%s", zone);
    tree_write(folder, "name", "%s\n", name);
    tree_write(folder, "energy_uj", "%" PRId64 "\n", energy_uj);
    tree_write(folder, "max_energy_range_uj", "262143328850\n");
    return folder;
}

const char *tree_add_acpi_meter(int number, const char *label, int power_w)
{
    static char folder[64];
    snprintf(folder, sizeof folder, "class/hwmon/hwmon%d/device", number);
    tree_write(folder, "name", "power_meter\n");
    tree_write(folder, "power1_oem_info", "%s\n", label);
    tree_write(folder, "power1_average", "%d000000\n", power_w);
    tree_write(folder, "power1_average_interval", "50\n");
    return folder;
}

const char *tree_add_amd_gpu(int card, const char *address, unsigned device_id)
{
    static char folder[64];
    snprintf(folder, sizeof folder, "class/drm/card%d/device", card);
    tree_write(folder, "vendor", "0x1002\n");
    tree_write(folder, "device", "0x%04x\n", device_id);
    tree_write(folder, "uevent", "DRIVER=amdgpu\nPCI_SLOT_NAME=%s\nMODALIAS=pci\n", address);
    tree_write(folder, "hwmon/hwmon3/power1_average", "100000000\n");
    return folder;
}

void tree_add_descriptor(int pid, int fd, const char *target, const char *fdinfo)
{
    char folder[48];
    char file[16];
    snprintf(folder, sizeof folder, "../proc/%d", pid);
    tree_write(folder, "status", "Name:\tjob\nTgid:\t%d\nPid:\t%d\n", pid, pid);
    mkdir(tree_path(folder, "fd"), 0755);
    snprintf(file, sizeof file, "fdinfo/%d", fd);
    tree_write(folder, file, "pos:\t0\nflags:\t02100002\n%s", fdinfo);
    snprintf(file, sizeof file, "fd/%d", fd);
    unlink(tree_path(folder, file));
    assert_int_equal(symlink(target, tree_path(folder, file)), 0);
}

void tree_end_process(int pid)
{
    char name[16];
    snprintf(name, sizeof name, "%d", pid);
    assert_int_equal(nftw(tree_path("../proc", name), remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
}

void tree_add_kfd_node(int node, int bus, int gpu_id, int unit_count)
{
    char folder[64];
    snprintf(folder, sizeof folder, "class/kfd/kfd/topology/nodes/%d", node);
    tree_write(folder, "properties", "simd_count %d\nsimd_per_cu 4\nlocation_id %d\ndomain 0\n",
               4 * unit_count, bus << 8);
    tree_write(folder, "gpu_id", "%d\n", gpu_id);
}

void tree_add_kfd_process(int pid, int gpu_id, int vram_bytes, int occupied_units)
{
    char folder[48];
    char file[48];
    snprintf(folder, sizeof folder, "class/kfd/kfd/proc/%d", pid);
    snprintf(file, sizeof file, "vram_%d", gpu_id);
    tree_write(folder, file, "%d\n", vram_bytes);
    snprintf(file, sizeof file, "stats_%d/cu_occupancy", gpu_id);
    if (occupied_units != NO_OCCUPANCY)
        tree_write(folder, file, "%d\n", occupied_units);
}

void tree_add_cray_meter(const char *prefix, int energy_j, int power_w)
{
    char file[32];
    snprintf(file, sizeof file, "%senergy", prefix);
    tree_write("cray/pm_counters", file, "%d J 1700000000123456 us\n", energy_j);
    snprintf(file, sizeof file, "%spower", prefix);
    tree_write("cray/pm_counters", file, "%d W 1700000000123456 us\n", power_w);
}

void tree_add_gc_inventory(const char *output)
{
    tree_write("ipu", "inventory", "%s", output);
    setenv("FAKE_IPU_DIR", tree_path("ipu", ""), 1);
    setenv("PATH",
           TESTS_SOURCE_DIR "/fakes/graphcore:" TESTS_SOURCE_DIR
                            "/fakes/ipmi/ipmitool:/usr/bin:/bin",
           1);
}

struct amd_table_bytes amd_table_new(int format, int content)
{
    struct amd_table_bytes table;
    memset(table.bytes, 0xff, sizeof table.bytes);
    amd_table_set(&table, 0, 2, sizeof table.bytes);
    table.bytes[2] = (uint8_t)format;
    table.bytes[3] = (uint8_t)content;
    return table;
}

void amd_table_set(struct amd_table_bytes *table, size_t offset, size_t width, uint64_t value)
{
    for (size_t i = 0; i < width; i++)
        table->bytes[offset + i] = (uint8_t)(value >> (8 * i));
}

struct discovery *tree_open(const struct source *source)
{
    close_source();
    opened = source;
    found.request = tree_request;
    source->open(&found);
    return &found;
}

struct sensor *tree_sensor(const char *id)
{
    for (size_t i = 0; i < found.sensors.count; i++)
        if (strcmp(found.sensors.items[i].channel.id, id) == 0)
            return &found.sensors.items[i];
    fail_msg("there is no channel %s", id);
    abort();
}

static const char *read_one(const char *id, enum quantity quantity, struct sample *sample)
{
    struct sensor *sensor = tree_sensor(id);
    assert_true(sensor->channel.quantities & BIT(quantity));
    const char *cause = opened->read(sensor->device, BIT(quantity), sample);
    assert_int_equal(sample->present, BIT(quantity));
    return cause;
}

double tree_read(const char *id, enum quantity quantity)
{
    struct sample sample = {0};
    const char *cause = read_one(id, quantity, &sample);
    if (cause)
        fail_msg("%s: %s", id, cause);
    return sample.values[quantity];
}

void tree_expect_gap(const char *id, enum quantity quantity, const char *words)
{
    struct sample sample = {0};
    const char *cause = read_one(id, quantity, &sample);
    assert_true(isnan(sample.values[quantity]));
    if (!cause || !strstr(cause, words))
        fail_msg("the cause is \"%s\", without \"%s\"", cause ? cause : "", words);
}

const struct device_use *tree_use(const char *id)
{
    use = (struct device_use){.processes = {use.processes.items, 0, use.processes.capacity}};
    return opened->read_use(tree_sensor(id)->device, &use) ? &use : NULL;
}

void tree_expect_process(int pid, bool holds, double busy_percent, double tolerance_percent)
{
    for (size_t i = 0; i < use.processes.count; i++) {
        const struct process_use *process = &use.processes.items[i];
        if (process->pid != pid)
            continue;
        assert_int_equal(process->holds, holds);
        if (!isnan(busy_percent) || !isnan(process->busy_percent))
            assert_near(process->busy_percent, busy_percent, tolerance_percent);
        return;
    }
    fail_msg("process %d is not listed", pid);
}
