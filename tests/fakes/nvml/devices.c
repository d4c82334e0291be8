/* Finding GPUs and MIG slices, and saying who they are. */
#include "machine.h"

#include <string.h>

/* A slice's UUID is its GPU's, with MIG for GPU and its number in the second group. */
static void write_uuid(const struct nv_device *device, char uuid[NV_STRING_BYTES])
{
    memcpy(uuid, device->gpu->uuid, NV_STRING_BYTES);
    if (device->slice == 0)
        return;
    uuid[0] = 'M';
    uuid[1] = 'I';
    uuid[2] = 'G';
    uuid[16] = (char)('0' + device->slice);
}

nv_status nvmlDeviceGetCount_v2(unsigned *count)
{
    nv_status status = begin_call(__func__, NULL);
    if (status == NV_SUCCESS)
        *count = machine.gpu_count;
    return status;
}

nv_status nvmlDeviceGetHandleByIndex_v2(unsigned index, nv_handle *device)
{
    struct gpu *gpu = index < machine.gpu_count ? &machine.gpus[index] : NULL;
    nv_status status = begin_call(__func__, gpu);
    if (status != NV_SUCCESS)
        return status;
    if (!gpu)
        return NV_ERROR_INVALID_ARGUMENT;
    *device = &gpu->handles[0];
    return NV_SUCCESS;
}

nv_status nvmlDeviceGetUUID(nv_handle device, char *destination, unsigned size)
{
    BEGIN_DEVICE_CALL(device);
    char uuid[NV_STRING_BYTES];
    write_uuid(device, uuid);
    return copy_out(destination, size, uuid);
}

nv_status nvmlDeviceGetName(nv_handle device, char *name, unsigned size)
{
    BEGIN_DEVICE_CALL(device);
    return copy_out(name, size, device->gpu->model.name);
}

nv_status nvmlDeviceGetPciInfo_v3(nv_handle device, struct nv_pci *pci)
{
    BEGIN_DEVICE_CALL(device);
    unsigned char bus = (unsigned char)device->gpu->bus;
    *pci = (struct nv_pci){.bus = bus, .device_id = 0x10de};
    snprintf(pci->legacy_bus_id, sizeof pci->legacy_bus_id, "0000:%02X:00.0", bus);
    snprintf(pci->bus_id, sizeof pci->bus_id, "00000000:%02X:00.0", bus);
    return NV_SUCCESS;
}

nv_status nvmlDeviceGetArchitecture(nv_handle device, unsigned *architecture)
{
    BEGIN_DEVICE_CALL(device);
    *architecture = device->gpu->model.architecture;
    return NV_SUCCESS;
}

nv_status nvmlDeviceGetCudaComputeCapability(nv_handle device, int *major, int *minor)
{
    BEGIN_DEVICE_CALL(device);
    *major = device->gpu->model.capability / 10;
    *minor = device->gpu->model.capability % 10;
    return NV_SUCCESS;
}

nv_status nvmlDeviceGetPersistenceMode(nv_handle device, unsigned *enabled)
{
    BEGIN_DEVICE_CALL(device);
    *enabled = 1;
    return NV_SUCCESS;
}

nv_status nvmlDeviceGetMigMode(nv_handle device, unsigned *current, unsigned *pending)
{
    BEGIN_DEVICE_CALL(device);
    if (device->gpu->model.capability != 80 && device->gpu->model.capability != 90)
        return NV_ERROR_NOT_SUPPORTED;
    *current = *pending = device->gpu->slices > 0;
    return NV_SUCCESS;
}

nv_status nvmlDeviceGetMaxMigDeviceCount(nv_handle device, unsigned *count)
{
    BEGIN_DEVICE_CALL(device);
    *count = device->gpu->slices > 0 ? MAX_SLICES : 0;
    return NV_SUCCESS;
}

nv_status nvmlDeviceGetMigDeviceHandleByIndex(nv_handle device, unsigned index, nv_handle *slice)
{
    BEGIN_DEVICE_CALL(device);
    if (index >= MAX_SLICES || index >= device->gpu->slices)
        return NV_ERROR_NOT_FOUND;
    *slice = &device->gpu->handles[1 + index];
    return NV_SUCCESS;
}
