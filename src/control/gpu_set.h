/* Applies one setting to all the selected GPUs, and gives each its original setting back. */
#pragma once

#include "control/gpu.h"
#include "sensors/inventory.h"

/* Empty when zeroed. While it is open the driver stays loaded, and so keeps its settings. */
struct gpu_set {
    struct inventory inventory;
    LIST(struct controlled_gpu) list;
};

/* Finds the selected GPUs. Call gpu_set_close() whatever happens. */
bool gpu_set_open(struct gpu_set *gpus, const struct selection *selection, struct error *error);
/* Restores nothing. */
void gpu_set_close(struct gpu_set *gpus);

/* Keeps any other joules from setting them, and reads their original settings. Changes nothing. */
bool gpu_set_claim(struct gpu_set *gpus, struct error *error);
/* Whether every GPU takes all these settings, and we may apply them. Changes nothing. */
bool gpu_set_check(const struct gpu_set *gpus, const struct setting *settings, size_t count,
                   struct error *error);

/* Writes it to all of them, and waits until it is in force. After a failure, some may have it. */
bool gpu_set_apply(const struct gpu_set *gpus, struct setting setting, struct error *error);
/* Whether it is in force on all of them. */
bool gpu_set_verify(const struct gpu_set *gpus, struct setting setting, struct error *error);
/* Tries each GPU for a few seconds, and adds a note for each that it cannot restore. */
bool gpu_set_restore(const struct gpu_set *gpus, struct notes *failures);
