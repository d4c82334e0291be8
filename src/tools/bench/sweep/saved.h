/*
 * A sweep in a folder: an ordinary recording of each run, and an index that holds the plan and
 * gains a line as each run ends. The figures are worked out again from the recordings.
 */
#pragma once

#include "base/text.h"
#include "tools/bench/sweep/sweep.h"

#define SWEEP_INDEX "bench.index"
#define SWEEP_INDEX_MAGIC "joules-bench 1"
#define IDLE_RECORDING "idle.joules"
#define RUN_RECORDING "run-%03zu.joules" /* from 1 */

/* Keeps nothing when zeroed, and every call but sweep_folder_create() is then harmless. */
struct sweep_folder {
    const char *path;
    int fd, index_fd;
};

/* Refuses a folder that holds a sweep already. */
bool sweep_folder_create(struct sweep_folder *folder, const char *path, const struct sweep *sweep,
                         struct error *error);
/* These consume the recording. */
bool sweep_folder_add_idle(struct sweep_folder *folder, struct text *recording,
                           struct error *error);
bool sweep_folder_add_run(struct sweep_folder *folder, const struct sweep_run *run,
                          struct text *recording, struct error *error);
/* `keep` is false for a sweep that made no run, so that the folder can be used again. */
void sweep_folder_close(struct sweep_folder *folder, bool keep);

bool is_saved_sweep(const char *path);

struct saved_sweep {
    struct sweep sweep;
    char window[MAX_NAME_BYTES + 1];
};

/*
 * A NULL window or a NaN slowdown takes the sweep's own. Damage costs only the runs that it
 * touches, with a note. After success, the caller calls sweep_free().
 */
bool sweep_load(const char *path, struct criteria criteria, struct saved_sweep *saved,
                struct error *error);
