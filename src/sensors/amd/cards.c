#include "sensors/amd/cards.h"

#include "base/number.h"
#include "base/text.h"
#include "sensors/amd/gpu.h"
#include "sensors/sysfs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define AMD_VENDOR 0x1002

static const struct model {
    long device_id;
    enum amd_family family;
    const char *name;
} models[] = {
    {0x738c, AMD_OTHER, "AMD Instinct MI100"},   {0x738e, AMD_OTHER, "AMD Instinct MI100"},
    {0x7408, AMD_MI250, "AMD Instinct MI250X"},  {0x740c, AMD_MI250, "AMD Instinct MI250"},
    {0x740f, AMD_MI210, "AMD Instinct MI210"},   {0x7410, AMD_MI210, "AMD Instinct MI200 VF"},
    {0x74a0, AMD_MI300A, "AMD Instinct MI300A"}, {0x74a1, AMD_OTHER, "AMD Instinct MI300X"},
};

static long read_hexadecimal(const char *folder, const char *file)
{
    char text[24];
    return sysfs_read_text(folder, file, text, sizeof text) ? strtol(text, NULL, 16) : -1;
}

/* "0000:c1:00.0" */
static int64_t parse_address(const char *text)
{
    static const char separators[] = "::.";
    int64_t parts[3];
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        char *end;
        parts[i] = strtol(text, &end, 16);
        if (end == text || *end != separators[i] || parts[i] < 0 || parts[i] > INT_MAX)
            return NO_ADDRESS;
        text = end + 1;
    }
    return amd_address(parts[0], parts[1] << 8 | parts[2] << 3);
}

/* uevent comes first, since a copied tree may have lost its links. */
static void identify(const char *card_folder, struct amd_device *device)
{
    static const char key[] = "PCI_SLOT_NAME=";
    char slot[sizeof device->uid] = "";
    char uevent[512];
    if (sysfs_read_text(device->folder, "uevent", uevent, sizeof uevent) && strstr(uevent, key))
        COPY_STRING(slot, strstr(uevent, key) + strlen(key));
    else
        sysfs_link_name(card_folder, "device", slot, sizeof slot);
    slot[strcspn(slot, "\n")] = '\0';
    device->address = parse_address(slot);
    COPY_STRING(device->uid, device->address == NO_ADDRESS ? basename(card_folder) : slot);
}

static void name_device(struct amd_device *device)
{
    long device_id = read_hexadecimal(device->folder, "device");
    snprintf(device->name, sizeof device->name, "AMD GPU %04lx", device_id & 0xffff);
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        if (models[i].device_id == device_id) {
            COPY_STRING(device->name, models[i].name);
            device->family = models[i].family;
        }
    }
    char product[sizeof device->name];
    if (sysfs_read_text(device->folder, "product_name", product, sizeof product))
        COPY_STRING(device->name, product);
}

/* The mode tells even where a device cgroup hides the other partitions. */
static unsigned count_partitions(const struct amd_device *device)
{
    static const char *const modes[] = {"SPX", "DPX", "TPX", "QPX"};
    char mode[8];
    if (!sysfs_read_text(device->folder, "current_compute_partition", mode, sizeof mode))
        return 1;
    for (unsigned i = 0; i < COUNT_OF(modes); i++)
        if (strcmp(mode, modes[i]) == 0)
            return i + 1;
    if (strcmp(mode, "CPX") == 0)
        return device->family == AMD_MI300A ? 6 : 8;
    return 1;
}

static void add_device(struct amd_devices *devices, const char *card_folder)
{
    struct amd_device device = {0};
    snprintf(device.folder, sizeof device.folder, "%s/device", card_folder);
    bool is_connector = strchr(basename(card_folder), '-');
    if (is_connector || read_hexadecimal(device.folder, "vendor") != AMD_VENDOR)
        return;
    identify(card_folder, &device);
    for (size_t i = 0; device.address != NO_ADDRESS && i < devices->list.count; i++)
        if (devices->list.items[i].address == device.address)
            return;
    name_device(&device);
    device.gpu_count = device.family == AMD_MI250 ? 2 : count_partitions(&device);
    struct amd_device *slot = LIST_ADD(&devices->list);
    if (slot)
        *slot = device;
}

static int compare_addresses(const void *left, const void *right)
{
    const struct amd_device *one = left;
    const struct amd_device *other = right;
    if (one->address != other->address)
        return one->address < other->address ? -1 : 1;
    return strverscmp(one->uid, other->uid);
}

/* An MI250's first die reports for both. The second shows nothing, and comes next on the bus. */
static bool is_second_die(const struct amd_device *devices, size_t index)
{
    return index > 0 && devices[index].family == AMD_MI250 &&
           devices[index - 1].family == AMD_MI250 && devices[index - 1].card == index - 1 &&
           amd_gpu_is_silent(devices[index].folder) &&
           !amd_gpu_is_silent(devices[index - 1].folder);
}

void amd_find_devices(struct amd_devices *devices)
{
    glob_t cards;
    sysfs_find("class/drm/card[0-9]*", &cards);
    for (size_t i = 0; i < cards.gl_pathc; i++)
        add_device(devices, cards.gl_pathv[i]);
    globfree(&cards);

    struct amd_device *items = devices->list.items;
    if (devices->list.count > 0)
        qsort(items, devices->list.count, sizeof *items, compare_addresses);
    for (size_t i = 0; i < devices->list.count; i++)
        items[i].card = is_second_die(items, i) ? i - 1 : i;
}

int amd_apu_socket(const struct amd_device *device)
{
    char cpus[32];
    char pattern[80];
    const char *cursor = cpus;
    int64_t first_cpu;
    double socket = sysfs_read_number(device->folder, "numa_node");
    if (sysfs_read_text(device->folder, "local_cpulist", cpus, sizeof cpus) &&
        scan_integer(&cursor, &first_cpu)) {
        glob_t topology;
        snprintf(pattern, sizeof pattern, "devices/system/cpu/cpu%d/topology", (int)first_cpu);
        sysfs_find(pattern, &topology);
        if (topology.gl_pathc > 0)
            socket = sysfs_read_number(topology.gl_pathv[0], "physical_package_id");
        globfree(&topology);
    }
    return socket >= 0 && socket < INT_MAX ? (int)socket : 0;
}
