/* What the files of `joules bench` share. */
#pragma once

#include "control/guardian.h"
#include "formats/recording/writer.h"
#include "monitor/monitor.h"
#include "tools/bench/status_lines.h"
#include "tools/bench/sudo_user.h"
#include "tools/bench/sweep/saved.h"
#include "tools/common/inheritance.h"

struct bench_options {
    struct plan plan;
    int warmups;
    double cooldown_s, idle_s;
    bool keep_going, show_output;
};

struct bench {
    struct bench_options options;
    struct monitor_options monitor_options;
    char *const *command;
    struct inheritance inheritance;
    struct caller caller;
    struct gpu_set gpus; /* none without limits */
    struct guardian guardian;
    struct sweep sweep;
    struct sweep_folder folder;
    struct status_lines status;
    bool lost_a_recording;
    int interruption; /* the signal that ends the sweep, or 0 */
};

/* run_sweep.c: idle, warm-up and every run. False, after saying why, if it stopped short. */
bool run_sweep(struct bench *bench);

/* measurement.c: one measurement. */
struct trial {
    struct summary summary;
    struct record_writer recording; /* empty unless the sweep is being saved */
    bool was_suspended;
    int output; /* a scratch file of what the command printed, or -1 */
};

void trial_init(struct trial *trial);
/* Releases what it holds, and leaves it ready for another. */
void trial_reset(struct trial *trial);
/* `setting` is only for the command's environment. False if nothing could be measured. */
bool trial_run_command(struct trial *trial, struct bench *bench, struct setting setting,
                       struct error *error);
bool trial_idle(struct trial *trial, struct bench *bench, struct error *error);
/* Prints the end of what the command printed. */
void trial_show_output(const struct trial *trial);

/* pause.c: waits, with signals held. False if the sweep is interrupted, now or earlier. */
bool pause_for(struct bench *bench, double seconds);
