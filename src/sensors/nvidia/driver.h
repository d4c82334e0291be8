/* NVML, loaded at run time. A symbol that the driver lacks costs only the calls to it. */
#pragma once

#include "base/descriptor.h"
#include "sensors/nvidia/api.h"

#include <stdbool.h>
#include <sys/types.h>

/* Failures of our own, beside NVML's. */
enum {
    NV_NO_LIBRARY = 10000,
    NV_NO_DEVICES,
    NV_FORKED,
    NV_SUSPENDED,
    NV_DESCRIPTORS_CLOSED,
};

#define NV_DECLARE(name, symbol, ...) nv_status (*name)(__VA_ARGS__);

struct nvml {
    void *library;
    bool started;
    unsigned fork_depth;        /* of the process that opened it */
    struct descriptor sentinel; /* opened with NVML's own, so it shows when those are closed */
    NV_FUNCTIONS(NV_DECLARE)
};

#define NV_CALL(nvml, name, ...)                                                                   \
    (!(nvml)->name       ? NV_ERROR_FUNCTION_NOT_FOUND                                             \
     : nvml_begin_call() ? nvml_end_call(nvml, (nvml)->name(__VA_ARGS__))                          \
                         : NV_DESCRIPTORS_CLOSED)

/* For NV_CALL. */
bool nvml_begin_call(void);
nv_status nvml_end_call(const struct nvml *nvml, nv_status status);

/* `nvml` starts zeroed, and is closed whatever the result. */
nv_status nvml_open(struct nvml *nvml);
void nvml_close(struct nvml *nvml);

/* True in a forked child, where NVML's locks and handles are the parent's and must be left alone.
 */
bool nvml_is_inherited(const struct nvml *nvml);

/* True where the GPU or the driver does not have a reading, as opposed to failing to give it. */
bool nv_is_unsupported(nv_status status);

/* True where someone must act before the GPU answers again. */
bool nv_is_lasting(nv_status status);
bool nv_is_refusal(nv_status status);

/* A clause that says what went wrong, and a sentence that says what to do. */
const char *nv_cause(nv_status status);
const char *nv_remedy(nv_status status);
