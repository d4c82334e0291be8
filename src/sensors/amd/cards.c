#include "sensors/amd/cards.h"

#include "base/number.h"
#include "base/text.h"
#include "sensors/amd/gpu.h"
#include "sensors/pci.h"
#include "sensors/sysfs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* From amdgpu's table of devices. Navi 31 has the first id of RDNA3. */
#define FIRST_RDNA3_ID 0x7440
#define FIRST_MI300_ID 0x74a0
#define LAST_MI300_ID 0x74bf

static const struct amd_product {
    long device_id;
    enum amd_family family;
    const char *name;
} models[] = {
    {0x738c, AMD_MI100, "AMD Instinct MI100"},   {0x738e, AMD_MI100, "AMD Instinct MI100"},
    {0x7408, AMD_MI250, "AMD Instinct MI250X"},  {0x740c, AMD_MI250, "AMD Instinct MI250"},
    {0x740f, AMD_MI210, "AMD Instinct MI210"},   {0x7410, AMD_MI210, "AMD Instinct MI200 VF"},
    {0x74a0, AMD_MI300A, "AMD Instinct MI300A"}, {0x74a1, AMD_MI300, "AMD Instinct MI300X"},
    {0x74a2, AMD_MI300, "AMD Instinct MI308X"},  {0x74a5, AMD_MI300, "AMD Instinct MI325X"},
};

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

static void name_device(struct amd_device *device, long device_id)
{
    snprintf(device->name, sizeof device->name, "AMD GPU %04lx", device_id & 0xffff);
    if (device_id >= FIRST_MI300_ID && device_id <= LAST_MI300_ID)
        device->family = AMD_MI300;
    else if (device_id >= FIRST_RDNA3_ID)
        device->family = AMD_RDNA3_OR_LATER;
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
static void count_partitions(struct amd_device *device)
{
    static const char *const modes[] = {"SPX", "DPX", "TPX", "QPX"};
    char mode[8];
    sysfs_read_text(device->folder, "current_compute_partition", mode, sizeof mode);
    device->gpu_count = device->family == AMD_MI250 ? 2 : 1;
    for (unsigned i = 0; i < COUNT_OF(modes); i++)
        if (strcmp(mode, modes[i]) == 0)
            device->gpu_count = i + 1;
    device->has_partition_per_die = strcmp(mode, "CPX") == 0;
    if (device->has_partition_per_die) /* the usual numbers, for want of a topology */
        device->gpu_count = device->family == AMD_MI300A ? 6 : 8;
}

static void add_device(struct amd_devices *devices, const struct pci_device *card)
{
    struct amd_device device = {.address = parse_address(card->address)};
    for (size_t i = 0; device.address != NO_ADDRESS && i < devices->list.count; i++)
        if (devices->list.items[i].address == device.address)
            return;
    COPY_STRING(device.folder, card->folder);
    COPY_STRING(device.uid, card->address);
    name_device(&device, card->device_id);
    count_partitions(&device);
    (void)LIST_APPEND(&devices->list, device);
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
    struct pci_devices cards = {0};
    pci_find_cards(PCI_VENDOR_AMD, &cards);
    for (size_t i = 0; i < cards.list.count; i++)
        add_device(devices, &cards.list.items[i]);
    free(cards.list.items);

    struct amd_device *items = devices->list.items;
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
    if (socket >= 0 && socket < INT_MAX)
        return (int)socket;
    return device->address == NO_ADDRESS ? 0 : (int)(device->address >> 16);
}
