/* The process of --pid. It is only ever looked at, through /proc. */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "base/text.h"
#include "sensors/processes.h"

/* Zeroed at first. */
struct target_process {
    struct process first_seen;
    struct text command_line;
    LIST(char *) words; /* of the command line, and then NULL */
};

bool target_process_open(struct target_process *process, int pid, struct error *error);
bool target_process_has_ended(const struct target_process *process);
void target_process_close(struct target_process *process);
