#include "tools/run/attach/target_gpus.h"

#include "sensors/cgroup.h"
#include "sensors/processes.h"
#include "tools/run/attach/allotment.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A judgement: more than a node has ranks and workers, and read in a small part of a second. */
#define MAX_PROCESSES 1024

#define ALL_MEASURED ", so every GPU that joules sees is measured. "
#define NAME_THEM "Name the job's GPUs with --devices."

static const char unreadable[] = "The job's environment cannot be read" ALL_MEASURED
                                 "Run as its user or as root, or name its GPUs with --devices.";
static const char erased[] =
    "The job has written its title over its environment" ALL_MEASURED NAME_THEM;
static const char too_many[] =
    "The cgroup has too many processes to look at them all" ALL_MEASURED NAME_THEM;
static const char unnamed[] =
    "The job's container has only some of the GPUs, and does not say which" ALL_MEASURED NAME_THEM;
static const char withheld[] =
    "joules is itself confined to some of the GPUs, which may not be the job's" ALL_MEASURED
    "Run it outside any job or container, or name the GPUs with --devices.";
static const char ambiguous[] =
    "It is not clear which of the GPUs that the job was given are meant by its own variable, such "
    "as CUDA_VISIBLE_DEVICES, so all that it was given are measured. " NAME_THEM;

enum vendor {
    NVIDIA,
    AMD,
    INTEL,
    VENDOR_COUNT
};

/* What some processes can see between them, in our own numbers. Zeroed, it is every GPU. */
struct view {
    struct gpu_list lists[VENDOR_COUNT];
    bool counts_cards; /* as Slurm does, where Intel's mask may count tiles */
    const char *doubt;
};

struct group {
    size_t process_count;
    struct view view;
    bool surely_sees_all;
    struct text environment; /* of its first process */
};

struct survey {
    struct allotment own;
    struct gpu_list own_gpus;
    glob_t gpu_files;
    /* Beside processes that were given GPUs, the others are helpers: slurmstepd, a pod's pause. */
    struct group allotted, others;
    size_t process_count;
    bool any_erased;
};

static void read_lists(const struct text *environment, struct view *view)
{
    const char *cuda = environment_value(environment, "CUDA_VISIBLE_DEVICES");
    const char *hip = environment_value(environment, "HIP_VISIBLE_DEVICES");
    const char *mask = environment_value(environment, "ZE_AFFINITY_MASK");
    struct gpu_list rocr;
    gpu_list_parse(environment_value(environment, "ROCR_VISIBLE_DEVICES"), &rocr);
    gpu_list_parse(cuda, &view->lists[NVIDIA]);
    gpu_list_parse(hip ? hip : cuda, &view->lists[AMD]);
    gpu_list_look_up(&view->lists[AMD], &rocr);
    gpu_list_parse(mask && *mask && strcmp(mask, "default") != 0 ? mask : NULL,
                   &view->lists[INTEL]);
}

/* From the node's numbers to ours. False if the list has a GPU that is not among ours. */
static bool renumber(struct gpu_list *list, const struct gpu_list *own_gpus)
{
    for (size_t i = 0; own_gpus->is_set && i < list->count; i++) {
        char *entry = list->entries[i].text;
        if (visible_index(entry) == NO_DEVICE)
            continue;
        int position = gpu_list_find(own_gpus, entry);
        if (position == NO_DEVICE)
            return false;
        snprintf(entry, sizeof list->entries[i].text, "%d", position);
    }
    return true;
}

static void translate(const struct survey *survey, const struct allotment *allotment,
                      struct view *view)
{
    bool only_nvidia = allotment->giver == BY_NVIDIA_RUNTIME;
    view->counts_cards = allotment->giver == BY_SLURM;
    if (only_nvidia)
        gpu_list_parse("", &view->lists[AMD]);
    for (size_t i = 0; i < (only_nvidia ? NVIDIA + 1 : VENDOR_COUNT); i++) {
        if (!allotment_place(allotment, &view->lists[i]))
            view->doubt = ambiguous;
        if (!renumber(&view->lists[i], &survey->own_gpus)) {
            *view = (struct view){.doubt = withheld};
            return;
        }
    }
}

static void add_view(struct group *group, const struct view *view, const struct text *environment)
{
    if (group->process_count++ == 0) {
        group->view = *view;
        text_add_bytes(&group->environment, text_string(environment), environment->length);
    }
    bool sees_all = true;
    for (size_t i = 0; i < VENDOR_COUNT; i++) {
        gpu_list_join(&group->view.lists[i], &view->lists[i]);
        sees_all &= !view->lists[i].is_set;
    }
    group->view.counts_cards |= view->counts_cards;
    group->surely_sees_all |= sees_all && !view->doubt;
    if (view->doubt && (sees_all || !group->view.doubt))
        group->view.doubt = view->doubt;
}

static void add_unknown(struct survey *survey, const char *doubt)
{
    add_view(&survey->others, &(struct view){.doubt = doubt}, &(struct text){0});
}

static void add_known(struct survey *survey, int pid, const struct text *environment)
{
    struct allotment allotment;
    allotment_read(environment, &allotment);
    if (allotment.giver == BY_NOBODY && lacks_gpu_files(pid, &survey->gpu_files)) {
        add_unknown(survey, unnamed);
        return;
    }
    struct view view = {0};
    read_lists(environment, &view);
    /* In one job or container, its numbers are ours already. */
    if (!allotment_is_same(&allotment, &survey->own))
        translate(survey, &allotment, &view);
    add_view(allotment.giver == BY_NOBODY ? &survey->others : &survey->allotted, &view,
             environment);
}

static bool add_process(void *self, int pid)
{
    struct survey *survey = self;
    if (pid == getpid())
        return true;
    if (survey->process_count++ == MAX_PROCESSES) {
        survey->allotted.process_count = 0;
        survey->others.surely_sees_all = false;
        add_unknown(survey, too_many);
        return false;
    }
    struct text environment = {0};
    if (!process_read_file(pid, "environ", &environment)) {
        if (errno != ENOENT && errno != ESRCH) /* else it has just ended */
            add_unknown(survey, unreadable);
    } else if (environment_is_erased(&environment)) {
        survey->any_erased = true; /* typically a worker, which sees what its parent does */
    } else {
        add_known(survey, pid, &environment);
    }
    text_free(&environment);
    return true;
}

static bool export_group(const struct group *group)
{
    /* HIP's variable hides CUDA's from the AMD source. */
    static const char *const lists[] = {[NVIDIA] = "CUDA_VISIBLE_DEVICES",
                                        [AMD] = "HIP_VISIBLE_DEVICES",
                                        [INTEL] = "ZE_AFFINITY_MASK"};
    static const char *const settings[] = {"CUDA_DEVICE_ORDER", "ZE_FLAT_DEVICE_HIERARCHY",
                                           "ONEAPI_DEVICE_SELECTOR"};
    bool done = !group->environment.failed && unsetenv("ROCR_VISIBLE_DEVICES") == 0;
    for (size_t i = 0; i < VENDOR_COUNT; i++)
        done &= gpu_list_export(&group->view.lists[i], lists[i]);
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const char *value = environment_value(&group->environment, settings[i]);
        done &= (value ? setenv(settings[i], value, 1) : unsetenv(settings[i])) == 0;
    }
    return done &&
           (!group->view.counts_cards || setenv("ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE", 1) == 0);
}

static void look_at_self(struct survey *survey)
{
    struct text environment = {0};
    process_read_file(getpid(), "environ", &environment);
    allotment_read(&environment, &survey->own);
    text_free(&environment);
    find_gpu_files(&survey->gpu_files);
    find_own_gpus(&survey->own, &survey->gpu_files, &survey->own_gpus);
    /* The variable alone does not put us in a container. */
    if (survey->own.giver == BY_NVIDIA_RUNTIME && !survey->own_gpus.is_set)
        survey->own = (struct allotment){.giver = BY_NOBODY};
}

bool target_gpus_adopt(struct job_processes job, const char **doubt)
{
    struct survey survey = {0};
    look_at_self(&survey);
    if (job.cgroup)
        cgroup_each_process(job.cgroup, add_process, &survey);
    else
        add_process(&survey, job.pid);
    if (survey.others.process_count == 0)
        add_unknown(&survey, survey.any_erased ? erased : unreadable);
    const struct group *group = survey.allotted.process_count ? &survey.allotted : &survey.others;
    *doubt = group->surely_sees_all ? NULL : group->view.doubt;
    bool done = export_group(group);
    text_free(&survey.allotted.environment);
    text_free(&survey.others.environment);
    globfree(&survey.gpu_files);
    return done;
}
