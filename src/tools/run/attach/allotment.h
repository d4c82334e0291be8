/* The GPUs that Slurm or a container gave a process, within which its own variables may count. */
#pragma once

#include "base/text.h"
#include "tools/run/attach/gpu_list.h"

#include <glob.h>

struct allotment {
    enum {
        BY_NOBODY,
        BY_SLURM,
        BY_NVIDIA_RUNTIME
    } giver;
    struct gpu_list gpus; /* by UUID, or by the node's numbers in ascending order */
};

void allotment_read(const struct text *environment, struct allotment *allotment);
bool allotment_is_same(const struct allotment *left, const struct allotment *right);
/* Turns a process's list into the node's numbers. If that is in doubt, false and all of them. */
bool allotment_place(const struct allotment *allotment, struct gpu_list *list);

/* The device files of the GPUs, in order. The caller frees them with globfree(). */
void find_gpu_files(glob_t *files);
/* Whether the process has a /dev of its own, without some of them. */
bool lacks_gpu_files(int pid, const glob_t *files);
/* The node's numbers for the GPUs that this process may use. Not set if it may use them all. */
void find_own_gpus(const struct allotment *own, const glob_t *files, struct gpu_list *gpus);
