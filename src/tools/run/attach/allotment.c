#include "tools/run/attach/allotment.h"

#include "sensors/processes.h"
#include "sensors/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void allotment_read(const struct text *environment, struct allotment *allotment)
{
    const char *slurm = environment_value(environment, "SLURM_STEP_GPUS");
    if (!slurm)
        slurm = environment_value(environment, "SLURM_JOB_GPUS");
    const char *list = slurm ? slurm : environment_value(environment, "NVIDIA_VISIBLE_DEVICES");
    gpu_list_parse(list, &allotment->gpus);
    gpu_list_sort(&allotment->gpus);
    allotment->giver = slurm ? BY_SLURM : BY_NVIDIA_RUNTIME;
    /* Images say "all" whatever they are given, and CDI says "void" whatever it gives. */
    if (allotment->gpus.count == 0 && !(list && strcmp(list, "none") == 0))
        *allotment = (struct allotment){.giver = BY_NOBODY};
}

bool allotment_is_same(const struct allotment *left, const struct allotment *right)
{
    return left->giver == right->giver && left->gpus.count == right->gpus.count &&
           gpu_list_contains(&left->gpus, &right->gpus);
}

bool allotment_place(const struct allotment *allotment, struct gpu_list *list)
{
    const struct gpu_list *given = &allotment->gpus;
    struct gpu_list within = *list;
    gpu_list_look_up(&within, given);
    bool is_sure = true;
    if (allotment->giver == BY_SLURM && list->is_set) {
        /* Slurm counts within the job if it has a device cgroup, and else within the node. */
        bool fits_job = within.count == list->count;
        bool fits_node = gpu_list_contains(given, list);
        if (fits_node && !fits_job)
            return true;
        is_sure = fits_job && (!fits_node || gpu_list_contains(list, &within));
    } else if (gpu_list_index_count(list) > 0 && gpu_list_index_count(given) < given->count) {
        /* UUIDs do not tell in which order the container has its GPUs. */
        is_sure = within.count == 0 || within.count == given->count;
    }
    *list = is_sure ? within : *given;
    return is_sure;
}

void find_gpu_files(glob_t *files)
{
    char folder[PATH_MAX];
    sysfs_device_path(".", folder, sizeof folder);
    sysfs_find_below(folder, "nvidia[0-9]*", files);
    if (files->gl_pathc == 0) {
        globfree(files);
        sysfs_find_below(folder, "dri/renderD*", files);
    }
}

bool lacks_gpu_files(int pid, const glob_t *files)
{
    for (size_t i = 0; i < files->gl_pathc; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "/proc/%d/root/%s", pid, files->gl_pathv[i]);
        if (access(path, F_OK) != 0 && errno == ENOENT)
            return true;
    }
    return false;
}

void find_own_gpus(const struct allotment *own, const glob_t *files, struct gpu_list *gpus)
{
    *gpus = (struct gpu_list){0};
    /* A device cgroup answers this as it would open(). */
    for (size_t i = 0; i < files->gl_pathc; i++)
        if (faccessat(AT_FDCWD, files->gl_pathv[i], R_OK | W_OK, AT_EACCESS) == 0)
            gpu_list_add_index(gpus, (int)i);
    bool is_confined = gpus->count > 0 && gpus->count < files->gl_pathc;
    /* In a container, the other GPUs have no files. */
    if (own->giver != BY_NOBODY && (is_confined || gpus->count == own->gpus.count))
        *gpus = own->gpus;
    else if (!is_confined)
        *gpus = (struct gpu_list){0};
}
