/* PCI devices, as sysfs describes them. Nothing here wakes a device or calls its driver. */
#pragma once

#include "base/array.h"

#include <limits.h>

#define PCI_ANY_VENDOR 0
#define PCI_VENDOR_AMD 0x1002
#define PCI_VENDOR_GRAPHCORE 0x1d95
#define PCI_VENDOR_INTEL 0x8086
#define PCI_VENDOR_NVIDIA 0x10de

#define SUSPENDED_CAUSE "the GPU is suspended, and joules does not wake it"

struct pci_device {
    char folder[PATH_MAX];
    char address[32];       /* "0000:c1:00.0". A card with none has its own name, "card1" */
    long vendor, device_id; /* -1 where unknown */
    bool lacks_driver;
};

struct pci_devices {
    LIST(struct pci_device) list;
};

/* These add, in PCI order, the devices of one vendor that have a card in class/drm, */
void pci_find_cards(long vendor, struct pci_devices *devices);
/* and its, or any vendor's, accelerators on the bus, but for those given to a virtual machine. */
void pci_find_accelerators(long vendor, struct pci_devices *devices);

/* Whether it is Intel's graphics or NPU inside the CPU package. */
bool pci_is_in_intel_cpu(const struct pci_device *device);
/* Reading any sensor of a device that is runtime-suspended would wake it. */
bool pci_is_suspended(const char *folder);
