/* What joules needs of NVTX's interface to tools, so that it builds without NVIDIA's headers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    NVTX_TABLE_OF_CALLBACKS = 1,

    NVTX_MODULE_CORE = 1,
    NVTX_MODULE_DOMAINS = 5,

    NVTX_NARROW_MESSAGE = 1,
    NVTX_WIDE_MESSAGE = 2,
    NVTX_REGISTERED_MESSAGE = 3,
};

enum nvtx_core_call {
    NVTX_START_EX = 4,
    NVTX_START_A = 5,
    NVTX_START_W = 6,
    NVTX_END = 7,
    NVTX_PUSH_EX = 8,
    NVTX_PUSH_A = 9,
    NVTX_PUSH_W = 10,
    NVTX_POP = 11,
};

enum nvtx_domain_call {
    NVTX_DOMAIN_START_EX = 2,
    NVTX_DOMAIN_END = 3,
    NVTX_DOMAIN_PUSH_EX = 4,
    NVTX_DOMAIN_POP = 5,
    NVTX_REGISTER_STRING_A = 10,
    NVTX_REGISTER_STRING_W = 11,
    NVTX_CREATE_DOMAIN_A = 12,
    NVTX_CREATE_DOMAIN_W = 13,
};

struct nvtx_attributes {
    uint64_t unused[4]; /* its version, size, category, colour and payload */
    int32_t message_type;
    const void *message;
};

typedef void (*nvtx_callback)(void);

struct nvtx_callbacks {
    size_t size;
    /* Gives the places of a module's callbacks, by call, and how many there are. 0 on failure. */
    int (*get_slots)(int module, nvtx_callback ***slots, unsigned *count);
};

typedef const void *nvtx_get_table(uint32_t table);
