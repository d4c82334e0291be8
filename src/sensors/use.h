/* For the sources that say who uses a device. */
#pragma once

#include "sensors/source.h"

#define MAX_PID 4194304 /* Linux's PID_MAX_LIMIT */

static inline bool is_pid(long long number)
{
    return number > 0 && number <= MAX_PID;
}

/* A process's row, which is added if it has none. NULL when memory runs out. */
struct process_use *use_row(struct device_use *use, int32_t pid);
bool use_add_holder(struct device_use *use, int32_t pid);
/* Says that the holders are known, and no more. `obstacle` may be NULL. */
void use_set_unknown(struct device_use *use, const char *obstacle);
