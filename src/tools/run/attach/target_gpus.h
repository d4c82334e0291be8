/*
 * Makes the sources choose the GPUs that a running job can see, in place of joules' own. It goes
 * once by the variables that the job started with, and misses a device cgroup that none describes.
 */
#pragma once

#include "monitor/options.h"

/*
 * Changes our environment, so there must be no other thread. Sets `doubt` to the text of a note on
 * what was assumed, or to NULL. False when memory runs out.
 */
bool target_gpus_adopt(struct job_processes job, const char **doubt);
