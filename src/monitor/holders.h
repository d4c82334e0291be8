/* No variable says which IPUs a job has, but each says which process is attached to it. */
#pragma once

#include "monitor/state.h"

/* Leaves other jobs' IPUs out of the total. The monitor must be locked. */
void follow_holder(struct monitor *monitor, struct feed *feed, int32_t pid);
