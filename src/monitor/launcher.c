#include "monitor/job.h"

#include "base/number.h"
#include "base/text.h"
#include "sensors/sysfs.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_ANCESTORS 8

struct launcher {
    const char *name;
    const char *rank, *size;
    const char *job[4]; /* together these are the same for all ranks, and differ between jobs */
};

/* Innermost first: launchers nest, and each passes on the variables of those around it. */
static const struct launcher launchers[] = {
    {"torchrun", "RANK", "WORLD_SIZE", {"TORCHELASTIC_RUN_ID", "MASTER_PORT", "SLURM_JOB_ID"}},
    {"openmpi",
     "OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_precondition_transports"}},
    {"pmi", "PMI_RANK", "PMI_SIZE", {"PALS_APID", "SLURM_JOB_ID", "SLURM_STEP_ID"}},
    {"pals", "PALS_RANKID", NULL, {"PALS_APID"}},
    {"pmix", "PMIX_RANK", "SLURM_STEP_NUM_TASKS", {"PMIX_NAMESPACE"}},
    {"slurm", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
};

static int count_in(const char *variable)
{
    const char *value = variable ? getenv(variable) : NULL;
    int64_t count;
    return value && parse_integer(value, &count) && count >= 0 && count <= INT_MAX ? (int)count
                                                                                   : -1;
}

/* MPICH's Hydra puts no job id in the environment, but tells its proxies where mpiexec listens. */
static bool add_hydra_port(struct text *job)
{
    static const char flag[] = "--control-port";
    int64_t pid = getppid();
    for (int depth = 0; depth < MAX_ANCESTORS && pid > 1; depth++) {
        char folder[32];
        char text[512] = "";
        snprintf(folder, sizeof folder, "/proc/%d", (int)pid);
        long length = sysfs_read_bytes(folder, "cmdline", text, sizeof text - 1);
        const char *found = length > 0 ? memmem(text, (size_t)length, flag, sizeof flag) : NULL;
        if (found) {
            text_printf(job, " %s", found + sizeof flag);
            return true;
        }
        /* The parent comes after the name, in brackets, and the one-letter state. */
        sysfs_read_text(folder, "stat", text, sizeof text);
        const char *cursor = strrchr(text, ')');
        if (!cursor || strlen(cursor) < strlen(") S 1"))
            break;
        cursor += strlen(") S ");
        if (!scan_integer(&cursor, &pid))
            break;
    }
    return false;
}

static void name_job(const struct launcher *launcher, struct origin *origin)
{
    struct text job = {0};
    text_add(&job, launcher->name);
    if (strcmp(launcher->name, "pmi") != 0 || !add_hydra_port(&job))
        for (const char *const *variable = launcher->job; *variable; variable++)
            if (getenv(*variable))
                text_printf(&job, " %s", getenv(*variable));
    COPY_STRING(origin->job, text_string(&job));
    text_free(&job);
}

bool identify_launcher(struct origin *origin)
{
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        const struct launcher *launcher = &launchers[i];
        int rank = count_in(launcher->rank);
        int size = count_in(launcher->size);
        if (strcmp(launcher->name, "slurm") == 0) {
            /* A batch script has a rank too, but no step. An interactive step's id is huge. */
            if (count_in("SLURM_STEP_ID") < 0)
                continue;
            size = size < 0 ? count_in("SLURM_NTASKS") : size;
        }
        /* RANK alone is too common a name to mean anything, and a job of one has no ranks. */
        if (rank < 0 || size == 1 || (size < 0 && i == 0))
            continue;
        origin->rank = rank;
        origin->rank_count = size > rank ? size : 0;
        name_job(launcher, origin);
        return true;
    }
    return false;
}
