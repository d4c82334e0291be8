/* The ROCTX library that the program would have called, had this one not been preloaded. */
#pragma once

#include <stdatomic.h>

/* Only its name is set at first. */
struct roctx_function {
    const char *name;
    void *_Atomic address;
    atomic_bool is_known;
};

typedef void (*any_function)(void);

/* Looks it up at the first call. NULL if there is no such library. */
any_function real_roctx(struct roctx_function *function);
