/* The CUDA driver's calls about contexts, for three GPUs. Tests read and set the variables. */
#include <stddef.h>

enum {
    GPU_COUNT = 3,
    INVALID_VALUE = 1,
    NOT_INITIALISED = 3,
    INVALID_CONTEXT = 201
};

int initialised;
int references[GPU_COUNT]; /* a context exists while it has any */
int synchronised[GPU_COUNT];
int *current; /* a context is its entry in `references` */

int cuDeviceGetCount(int *count)
{
    *count = initialised ? GPU_COUNT : 0;
    return initialised ? 0 : NOT_INITIALISED;
}

int cuDeviceGet(int *device, int ordinal)
{
    *device = ordinal;
    return ordinal < GPU_COUNT ? 0 : INVALID_VALUE;
}

int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active)
{
    *flags = 0;
    *active = references[device] > 0;
    return 0;
}

int cuDevicePrimaryCtxRetain(int **context, int device)
{
    *context = &references[device];
    references[device]++;
    return 0;
}

int cuDevicePrimaryCtxRelease_v2(int device)
{
    references[device]--;
    return 0;
}

int cuCtxPushCurrent_v2(int *context)
{
    current = context;
    return 0;
}

int cuCtxPopCurrent_v2(int **context)
{
    *context = current;
    current = NULL;
    return 0;
}

int cuCtxSynchronize(void)
{
    if (!current)
        return INVALID_CONTEXT;
    synchronised[current - references]++;
    return 0;
}
