#include "sensors/omissions.h"

#include "sensors/pci.h"
#include "sensors/selection.h"

#include <stdlib.h>

/* That RAPL is root's alone does not matter where another source reads the CPUs. */
static bool has_other_cpu_source(const struct inventory *inventory, const struct driver *driver)
{
    for (size_t i = 0; driver->source->kind == KIND_CPU && i < inventory->entries.count; i++) {
        const struct sensor *sensor = inventory->entries.items[i].sensor;
        if (sensor->second_choice && sensor->channel.kind == KIND_CPU)
            return driver->found.sensors.count == 0;
    }
    return false;
}

static bool is_superseded(const struct driver *driver)
{
    return driver->found.sensors.count == 1 && driver->found.sensors.items[0].superseded;
}

static const struct driver *driver_of_vendor(const struct inventory *inventory, long vendor)
{
    for (size_t i = 0; i < inventory->drivers.count; i++)
        if (inventory->drivers.items[i]->source->pci_vendor == vendor)
            return inventory->drivers.items[i];
    return NULL;
}

static void note_if_unread(struct inventory *inventory, const struct pci_device *device)
{
    const struct driver *driver = driver_of_vendor(inventory, device->vendor);
    bool is_listed = driver && driver->found.sensors.count > 0;
    bool is_passed_over =
        is_listed && device->lacks_driver && discovery_is_readable(&driver->found);
    if (pci_is_in_intel_cpu(device) || (is_listed && !is_passed_over))
        return;
    if (is_passed_over)
        notes_add(&inventory->notes, NOTE_ACCELERATOR_UNREAD,
                  "The accelerator at %s has no driver, so it is in no figure. Look in the kernel "
                  "log for the cause.",
                  device->address);
    else if (driver)
        notes_add(
            &inventory->notes, NOTE_ACCELERATOR_UNREAD,
            "The PCI bus has an accelerator (%04lx:%04lx) that is in no figure, because %s. %s",
            device->vendor, device->device_id & 0xffff, driver->found.reason.message,
            driver->found.remedy.message);
    else
        notes_add(&inventory->notes, NOTE_ACCELERATOR_UNREAD,
                  "The PCI bus has an accelerator (%04lx:%04lx) that joules has no source for, so "
                  "only a meter of the whole node includes it. --meter-command adds one.",
                  device->vendor & 0xffff, device->device_id & 0xffff);
}

static void note_unread_accelerators(struct inventory *inventory)
{
    struct pci_devices bus = {0};
    pci_find_accelerators(PCI_ANY_VENDOR, &bus);
    for (size_t i = 0; i < bus.list.count; i++)
        note_if_unread(inventory, &bus.list.items[i]);
    free(bus.list.items);
}

static void note_hidden_gpus(struct inventory *inventory)
{
    for (size_t i = 0; inventory->gpus.count == 0 && i < inventory->entries.count; i++) {
        const struct inventory_entry *entry = &inventory->entries.items[i];
        const char *variable = entry->driver->found.hidden_by;
        if (is_assignable(entry))
            notes_add(&inventory->notes, NOTE_GPUS_HIDDEN,
                      "%s hides every GPU from this process, so none is counted for it. "
                      "`--devices all` measures them.",
                      variable ? variable : "The scheduler or container");
    }
}

void note_omissions(struct inventory *inventory)
{
    for (size_t i = 0; i < inventory->drivers.count; i++) {
        const struct driver *driver = inventory->drivers.items[i];
        if (!has_other_cpu_source(inventory, driver) && !is_superseded(driver))
            notes_add_all(&inventory->notes, &driver->found.notes);
    }
    if (!inventory->selection.sources)
        note_unread_accelerators(inventory);
    if (!inventory->selection.devices)
        note_hidden_gpus(inventory);
}
