#include "sensors/nvidia/driver.h"

#include "base/array.h"
#include "base/symbol.h"
#include "sensors/fork_guard.h"
#include "sensors/pci.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct explanation {
    nv_status status;
    const char *cause, *remedy;
};

static const struct explanation explanations[] = {
    {NV_NO_LIBRARY, NV_LIBRARY " could not be loaded",
     "Install NVIDIA's driver, or add the library's folder to LD_LIBRARY_PATH. Give a container "
     "the GPUs (docker --gpus, apptainer --nv)."},
    {NV_ERROR_DRIVER_NOT_LOADED, "the NVIDIA driver is not loaded",
     "Load it (modprobe nvidia), and keep CUDA's stubs folder out of LD_LIBRARY_PATH. On WSL2, "
     "use the library in /usr/lib/wsl/lib."},
    {NV_ERROR_LIB_RM_VERSION_MISMATCH,
     "the NVIDIA library and kernel driver have a version mismatch",
     "Reboot to finish the driver's upgrade. In a container, use the host's " NV_LIBRARY "."},
    {NV_NO_DEVICES, "the NVIDIA driver shows no GPU",
     "Ask the scheduler or container for a GPU, and check that nvidia-smi lists it."},
    {NV_ERROR_NO_PERMISSION, "this process has no permission to use the GPU",
     "Ask the scheduler or container for it, or check the permissions of /dev/nvidia*."},
    {NV_ERROR_OPERATING_SYSTEM, "the operating system blocks access to the GPU",
     "Ask the scheduler or container for it."},
    {NV_ERROR_GPU_IS_LOST, "the GPU is lost: it has fallen off the bus",
     "Look for Xid errors in the kernel's log, then reset the GPU or reboot."},
    {NV_ERROR_RESET_REQUIRED, "the GPU needs a reset", "Reset it (nvidia-smi -r) or reboot."},
    {NV_ERROR_NOT_SUPPORTED, "the GPU reports neither power nor energy",
     "Virtual GPUs and some low-end cards have no sensor: measure on the host, or on another GPU."},
    {NV_ERROR_FUNCTION_NOT_FOUND, NV_LIBRARY " lacks a function that joules needs",
     "Upgrade or reinstall NVIDIA's driver."},
    {NV_FORKED, "this process was forked while its parent was using the NVIDIA driver",
     "Start it with spawn or exec, or measure from the parent."},
    {NV_SUSPENDED, SUSPENDED_CAUSE,
     "It is measured from when a program wakes it. For a job that uses no GPU, set "
     "CUDA_VISIBLE_DEVICES to the empty string."},
    {NV_DESCRIPTORS_CLOSED, "the program closed the NVIDIA driver's file descriptors",
     "Close descriptors before the first monitor opens, or measure with `joules run`."},
    {NV_ERROR_UNKNOWN, "the NVIDIA driver reported an error",
     "Check that nvidia-smi works, and look for Xid errors in the kernel's log."},
};

/* The loader hands every user in a process the same library, and a fork inherits it as it is. */
static atomic_uint user_count;
static _Atomic pid_t users_pid;
/* From then on, NVML would use and close whatever the program has given their numbers to. */
static atomic_bool descriptors_were_closed;

static const struct explanation *explain(nv_status status)
{
    size_t i = 0;
    while (i + 1 < COUNT_OF(explanations) && explanations[i].status != status)
        i++;
    return &explanations[i];
}

static void check_descriptors(const struct nvml *nvml)
{
    if (nvml->sentinel.is_open && descriptor_fd(&nvml->sentinel) < 0)
        descriptors_were_closed = true;
}

bool nvml_begin_call(void)
{
    if (descriptors_were_closed)
        return false;
    fork_guard_enter();
    return true;
}

nv_status nvml_end_call(const struct nvml *nvml, nv_status status)
{
    fork_guard_leave();
    /* "Not found" is the answer of a GPU that no process has used. */
    if (status == NV_SUCCESS || status == NV_ERROR_NOT_FOUND || nv_is_unsupported(status))
        return status;
    check_descriptors(nvml);
    return descriptors_were_closed ? NV_DESCRIPTORS_CLOSED : status;
}

nv_status nvml_open(struct nvml *nvml)
{
    if (user_count > 0 && users_pid != getpid())
        return NV_FORKED;
    nvml->fork_depth = fork_guard_depth();
    users_pid = getpid();
    nvml->library = dlopen(NV_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    if (!nvml->library)
        return NV_NO_LIBRARY;
#define NV_FIND(name, symbol, ...) find_symbol(nvml->library, #symbol, &nvml->name);
    NV_FUNCTIONS(NV_FIND)

    fork_guard_install();
    user_count++;
    nv_status status = NV_CALL(nvml, init, );
    nvml->started = status == NV_SUCCESS;
    if (nvml->started)
        nvml->sentinel = descriptor_adopt(memfd_create("joules-nvml", MFD_CLOEXEC));
    else
        user_count--;
    return status;
}

void nvml_close(struct nvml *nvml)
{
    if (!nvml->library || nvml_is_inherited(nvml))
        return;
    if (nvml->started) {
        check_descriptors(nvml);
        (void)NV_CALL(nvml, shutdown, );
        descriptor_close(&nvml->sentinel);
        user_count--;
    }
    if (!descriptors_were_closed)
        dlclose(nvml->library);
}

bool nvml_is_inherited(const struct nvml *nvml)
{
    return nvml->fork_depth != fork_guard_depth();
}

bool nv_is_unsupported(nv_status status)
{
    return status == NV_ERROR_NOT_SUPPORTED || status == NV_ERROR_FUNCTION_NOT_FOUND;
}

bool nv_is_lasting(nv_status status)
{
    return nv_is_refusal(status) || status == NV_ERROR_GPU_IS_LOST ||
           status == NV_ERROR_RESET_REQUIRED || status == NV_DESCRIPTORS_CLOSED;
}

bool nv_is_refusal(nv_status status)
{
    return status == NV_ERROR_NO_PERMISSION || status == NV_ERROR_OPERATING_SYSTEM;
}

const char *nv_cause(nv_status status)
{
    return explain(status)->cause;
}

const char *nv_remedy(nv_status status)
{
    return explain(status)->remedy;
}
