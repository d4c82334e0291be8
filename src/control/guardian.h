/*
 * Puts power limits back. The guardian is a process that does so if we die first: a fresh exec of
 * this program, since NVML cannot be used after a fork, in a session of its own.
 */
#pragma once

#include "control/gpus.h"

#include <sys/types.h>

/* In place of a command's name. It is not for users. */
#define GUARDIAN_WORD "--guard-limits"

/* None when zeroed. */
struct guardian {
    pid_t pid;
    int link; /* it acts when this closes */
};

/*
 * Starts one, unless the last is still alive, and waits until it has found the GPUs. It shares
 * their claims, so no other sweep can take a limit of ours for the one to put back.
 */
bool guardian_ensure(struct guardian *guardian, const struct swept_gpus *gpus, struct error *error);
/* Ends it, with the limits left as they are. */
void guardian_dismiss(struct guardian *guardian);
int guardian_main(char **words);

/* For each GPU where it fails, it complains with the command that will do it, and adds a note. */
bool restore_limits(const struct swept_gpus *gpus, struct notes *notes);
