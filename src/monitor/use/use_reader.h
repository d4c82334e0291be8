/* Reads who has used the GPUs and the CPUs since it last did. It is for one thread. */
#pragma once

#include "monitor/use/gpu_users.h"

/* One GPU between readings. Zeroed at first. */
struct gpu_use_state {
    struct use previous, sent;
    struct use unsent; /* while the job is alone, readings are joined into one */
};

struct use_reader {
    struct members members;
    struct gpu_users users;
    struct device_use device;
    int64_t cpus_read_ns;
    double own_cpu_s, machine_cpu_s;
};

/* As job_identity_init(). */
void use_reader_init(struct use_reader *reader, const struct job_processes *processes,
                     const char *run_variable);
void use_reader_free(struct use_reader *reader);

/* False at the first reading, and where nothing is known. */
bool use_reader_read_cpus(struct use_reader *reader, struct use *use);

/* Calls the driver, and leaves its answer in `reader->device`. */
bool use_reader_ask(struct use_reader *reader, const struct source *source, void *device);
/* Takes that answer. Fills up to two readings, and returns how many. `flush` keeps none back. */
size_t use_reader_take(struct use_reader *reader, struct gpu_use_state *gpu, bool before_job,
                       bool flush, struct use ready[static 2]);
