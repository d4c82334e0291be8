/* No variable says which IPUs a job has, but each says which process is attached to it. */
#pragma once

#include "monitor/state.h"

/* Leaves other jobs' IPUs out of the total. The monitor must be locked. */
void update_ipu_holder(struct monitor *monitor, struct monitored_channel *monitored, int32_t pid);
