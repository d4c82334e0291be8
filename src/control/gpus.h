/* The GPUs whose power limits a sweep sets, and the limits that they must get back. */
#pragma once

#include "sensors/inventory.h"
#include "tools/bench/sweep/plan.h"

struct swept_gpu {
    const struct sensor *sensor;
    const struct limit_control *control;
    struct power_limit found;
    int claim; /* a descriptor, or -1. No other sweep can have the GPU until every copy is closed */
};

/* Empty when zeroed. While it is open the driver stays loaded, and so keeps its limits. */
struct swept_gpus {
    struct inventory inventory;
    LIST(struct swept_gpu) list;
};

/* Finds the selected GPUs. Call gpus_close() whatever happens. */
bool gpus_open(struct swept_gpus *gpus, const struct selection *selection, struct error *error);
void gpus_close(struct swept_gpus *gpus);

/* Keeps other sweeps off them, and only then reads `found`. Changes no limit. */
bool gpus_claim(struct swept_gpus *gpus, struct error *error);
/* Whether every GPU takes all these limits, and we may set them. Changes no limit. */
bool gpus_check(const struct swept_gpus *gpus, const struct limit_list *limits,
                struct error *error);

/* Sets the limit on all of them, and reads it back. After a failure, some may have it. */
bool gpus_set_limit(const struct swept_gpus *gpus, double limit_w, struct error *error);
/* Whether it is in force on all of them. */
bool gpus_hold_limit(const struct swept_gpus *gpus, double limit_w, struct error *error);
/* Puts back the limit that was found, trying for a few seconds. */
bool gpu_restore(const struct swept_gpu *gpu, struct error *cause);
