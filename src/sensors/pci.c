#include "sensors/pci.h"

#include "base/text.h"
#include "sensors/sysfs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define UEVENT_BYTES 512
#define BASE_CLASS_DISPLAY 0x03
#define BASE_CLASS_ACCELERATOR 0x12

static long read_hexadecimal(const char *folder, const char *file)
{
    char text[24];
    return sysfs_read_text(folder, file, text, sizeof text) ? strtol(text, NULL, 16) : -1;
}

/* What follows "KEY=" in a uevent, to its end, or NULL. */
static const char *uevent_value(const char *uevent, const char *key)
{
    const char *line = strstr(uevent, key);
    return line ? line + strlen(key) : NULL;
}

/* uevent comes first, since a copied tree may have lost its links and some of its files. */
static void describe(struct pci_device *device, const char *uevent)
{
    const char *address = uevent_value(uevent, "PCI_SLOT_NAME=");
    if (address)
        snprintf(device->address, sizeof device->address, "%.*s", (int)strcspn(address, "\n"),
                 address);
    const char *ids = uevent_value(uevent, "PCI_ID=");
    char *colon = NULL;
    device->vendor = ids ? strtol(ids, &colon, 16) : read_hexadecimal(device->folder, "vendor");
    device->device_id = colon && *colon == ':' ? strtol(colon + 1, NULL, 16)
                                               : read_hexadecimal(device->folder, "device");
}

/* Addresses are hexadecimal and of one width, unless a domain has more than four digits. */
static int compare_addresses(const void *left, const void *right)
{
    const char *one = ((const struct pci_device *)left)->address;
    const char *other = ((const struct pci_device *)right)->address;
    int excess = (int)strlen(one) - (int)strlen(other);
    return excess != 0 ? excess : strcmp(one, other);
}

static void sort(struct pci_devices *devices)
{
    if (devices->list.count > 1)
        qsort(devices->list.items, devices->list.count, sizeof(struct pci_device),
              compare_addresses);
}

static void add_card(const char *card_folder, long vendor, struct pci_devices *devices)
{
    struct pci_device device = {0};
    char uevent[UEVENT_BYTES];
    snprintf(device.folder, sizeof device.folder, "%s/device", card_folder);
    if (!sysfs_link_name(card_folder, "device", device.address, sizeof device.address))
        COPY_STRING(device.address, basename(card_folder));
    sysfs_read_text(device.folder, "uevent", uevent, sizeof uevent);
    describe(&device, uevent);
    if (device.vendor == vendor)
        (void)LIST_APPEND(&devices->list, device);
}

void pci_find_cards(long vendor, struct pci_devices *devices)
{
    glob_t cards;
    sysfs_find("class/drm/card[0-9]*", &cards);
    for (size_t i = 0; i < cards.gl_pathc; i++) {
        bool is_connector = strchr(basename(cards.gl_pathv[i]), '-');
        if (!is_connector)
            add_card(cards.gl_pathv[i], vendor, devices);
    }
    globfree(&cards);
    sort(devices);
}

/* Other vendors' display controllers are a server's console or a virtual machine's screen. */
static bool makes_gpus(long vendor)
{
    return vendor == PCI_VENDOR_NVIDIA || vendor == PCI_VENDOR_AMD || vendor == PCI_VENDOR_INTEL;
}

/* A bus has hundreds of devices, so only one file is read of most. */
static void add_if_accelerator(const char *folder, long vendor, struct pci_devices *devices)
{
    long base_class = read_hexadecimal(folder, "class") / 0x10000;
    if (base_class != BASE_CLASS_DISPLAY && base_class != BASE_CLASS_ACCELERATOR)
        return;
    struct pci_device device = {0};
    char uevent[UEVENT_BYTES];
    COPY_STRING(device.folder, folder);
    COPY_STRING(device.address, basename(folder));
    sysfs_read_text(folder, "uevent", uevent, sizeof uevent);
    describe(&device, uevent);
    if (vendor != PCI_ANY_VENDOR && device.vendor != vendor)
        return;
    /* A virtual function waits for its virtual machine. */
    device.lacks_driver = *uevent && !strstr(uevent, "DRIVER=") && !sysfs_exists(folder, "physfn");
    if ((base_class == BASE_CLASS_ACCELERATOR || makes_gpus(device.vendor)) &&
        !strstr(uevent, "DRIVER=vfio-pci"))
        (void)LIST_APPEND(&devices->list, device);
}

void pci_find_accelerators(long vendor, struct pci_devices *devices)
{
    glob_t folders;
    sysfs_find("bus/pci/devices/*", &folders);
    for (size_t i = 0; i < folders.gl_pathc; i++)
        add_if_accelerator(folders.gl_pathv[i], vendor, devices);
    globfree(&folders);
    sort(devices);
}

bool pci_is_in_intel_cpu(const struct pci_device *device)
{
    return device->vendor == PCI_VENDOR_INTEL &&
           strncmp(device->address, "0000:00:", strlen("0000:00:")) == 0;
}

bool pci_is_suspended(const char *folder)
{
    char status[16];
    return sysfs_read_text(folder, "power/runtime_status", status, sizeof status) &&
           strncmp(status, "suspend", strlen("suspend")) == 0;
}
