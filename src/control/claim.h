/* Lets one joules at a time change a GPU's setting, whichever user runs it. */
#pragma once

#include <stdint.h>

/* A descriptor that holds the claim, or -1 with errno set: to EADDRINUSE if another has it. */
int claim_open(const char *uid, uint64_t tree_tag);
