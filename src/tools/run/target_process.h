/* The process of --pid. It is only ever looked at, through /proc. */
#pragma once

#include "base/array.h"
#include "base/descriptor.h"
#include "base/text.h"

/* Zeroed at first. */
struct target_process {
    struct descriptor stat; /* stays with this process, whoever gets its pid next */
    struct text command_line;
    LIST(char *) words; /* of the command line, and then NULL */
};

bool target_process_open(struct target_process *process, int pid, struct error *error);
bool target_process_has_ended(const struct target_process *process);
void target_process_close(struct target_process *process);
