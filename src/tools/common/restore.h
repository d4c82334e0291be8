/* Restores the GPUs' settings and tells the user of failures, in joules or in its guardian. */
#pragma once

#include "control/gpu_set.h"

/* For each GPU where it fails, it prints the command that will do it, and adds that as a note. */
bool restore_settings(const struct gpu_set *gpus, struct notes *notes);

/* The guardian's process. `words` are those after GUARDIAN_WORD. Returns only on wrong usage. */
int guardian_main(char **words);
