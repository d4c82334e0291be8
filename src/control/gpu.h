/* Checks, writes, verifies and restores the setting of one GPU, through its driver. */
#pragma once

#include "control/setting.h"
#include "sensors/source.h"

struct controlled_gpu {
    const struct sensor *sensor;
    const struct limit_control *limit_control;
    double min_limit_w, max_limit_w;
    struct setting original; /* what it must get back */
    int claim_fd;            /* or -1. The claim lasts until every copy is closed */
};

/* Keeps any other joules from setting it, and then reads its range and `original`. */
bool gpu_claim(struct controlled_gpu *gpu, struct error *error);
/* Whether the setting is within the GPU's range. */
bool gpu_check(const struct controlled_gpu *gpu, struct setting setting, struct error *error);

/* Success says only that the driver raised no objection. */
bool gpu_write(const struct controlled_gpu *gpu, struct setting setting, struct error *error);
/* Whether the setting is in force now. */
bool gpu_verify(const struct controlled_gpu *gpu, struct setting setting, struct error *error);

/* One attempt to put `original` back and read it again. */
bool gpu_try_restore(const struct controlled_gpu *gpu, struct error *cause);
/* The note gives the command that puts `original` back. */
void gpu_note_not_restored(const struct controlled_gpu *gpu, const struct error *cause,
                           struct notes *notes);
