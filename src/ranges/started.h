/* Ranges that are started and ended by id. They need not nest, and any thread may end one. */
#pragma once

#include <stdint.h>

/* Each library numbers its own ranges. */
enum numbering {
    NUMBERED_BY_NVTX,
    NUMBERED_BY_ROCTX,
};

/* Never 0, and never the same twice. */
uint64_t started_new_id(void);
/* The domain's name and the message may be NULL. */
void started_begin(enum numbering numbering, uint64_t id, const char *domain_name,
                   const char *message);
/* Does nothing unless that range is open. */
void started_end(enum numbering numbering, uint64_t id);
