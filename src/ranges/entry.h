/* The way in from a program that does not know that joules is there. */
#pragma once

#include <stdbool.h>

/* For the functions that NVTX, Kokkos or the loader looks up by name. */
#define EXPORTED __attribute__((visibility("default")))

/*
 * False if this thread is inside already: a signal handler or an allocator may make ranges too, and
 * would wait for a lock that the thread holds.
 */
bool enter_library(void);
/* Puts errno back as it was. */
void leave_library(void);
