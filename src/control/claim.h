/* One sweep at a time for each GPU, whoever runs it. */
#pragma once

#include <stdint.h>

/* A descriptor that holds the claim, or -1 with errno set: to EADDRINUSE if another has it. */
int claim_gpu(const char *uid, uint64_t tree_tag);
