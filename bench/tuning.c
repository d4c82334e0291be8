/*
 * build/tests/tuning [RUNS]: how well `run --tune` does on simulated jobs, as a Markdown table.
 * "Near the best" is within the slowdown and within 3% of the least cost there. "Interval holds" is
 * how often the saving's ± has the truth. The times are of the last choice, from the job's change.
 */
#include "base/number.h"
#include "unit/tuned_job.h"

#include <stdio.h>
#include <stdlib.h>

#define MAX_RUNS 1000

static void score(const char *name, struct tuned_job plan, double until_s, int runs)
{
    static double settled_s[MAX_RUNS];
    static struct tuned_job job;
    int near = 0;
    int too_slow = 0;
    int covered = 0;
    double best = 0;
    double saved = 0;
    for (int i = 0; i < runs; i++) {
        job = plan;
        job.seed = 1000 + (uint64_t)i; /* not the tests' seeds */
        tuned_job_start(&job);
        tuned_job_run_to(&job, until_s);
        const struct tuning *tuning = &job.tuner.outcome.tuning;
        struct truth truth =
            tuned_job_truth(&job, job.tunes_limit ? tuning->setting.power_limit_w
                                                  : tuning->setting.clock_limit_mhz);
        best = tuned_job_best_cost(&job);
        too_slow += truth.time > 1 + job.goal.max_slowdown;
        near += truth.time <= 1 + job.goal.max_slowdown && truth.cost <= 1.03 * best;
        covered += fabs(1 - truth.energy - tuning->saving) <= tuning->saving_ci95;
        saved += (1 - truth.cost) / runs;
        settled_s[i] = tuning->chosen_search ? tuning->chosen_at_s - job.change_s : until_s;
        tuned_job_free(&job);
    }
    printf("| %s | %.1f%% | %.1f%% | %.1f%% | %.1f%% | %.0f%% | %.0f s | %.0f s |\n", name,
           100 * (1 - best), 100 * saved, 100.0 * near / runs, 100.0 * too_slow / runs,
           100.0 * covered / runs, quantile(settled_s, (size_t)runs, 0.5),
           quantile(settled_s, (size_t)runs, 1));
}

int main(int argc, char **argv)
{
    int64_t count = 200;
    if (argc > 1 && (!parse_integer(argv[1], &count) || count < 1 || count > MAX_RUNS))
        return EXIT_FAILURE;
    int runs = (int)count;
    puts("| Job | Best saving | Mean saving | Near the best | Too slow | Interval holds | "
         "Settles, median | At worst |\n|---|---|---|---|---|---|---|---|");
    score("Memory-bound", (struct tuned_job){memory_bound, .warm_up_s = 3}, 150, runs);
    score("Compute-bound", (struct tuned_job){compute_bound, .warm_up_s = 3}, 150, runs);
    score("Compute-bound, power as the clock's cube", (struct tuned_job){steep, .warm_up_s = 3},
          150, runs);
    score("Memory-bound, then compute-bound",
          (struct tuned_job){memory_bound, compute_bound, .change_s = 90}, 240, runs);
    score("Compute-bound, then memory-bound",
          (struct tuned_job){compute_bound, memory_bound, .change_s = 90}, 240, runs);
    score("Changing during the search",
          (struct tuned_job){memory_bound, compute_bound, .change_s = 25}, 150, runs);
    score("Nothing to save", (struct tuned_job){host_bound, .warm_up_s = 3}, 150, runs);
    score("Idle for 60% of each step", (struct tuned_job){mixed, .card = H100}, 150, runs);
    score("The same on an A100's sensor", (struct tuned_job){mixed, .card = A100}, 150, runs);
    score("Memory-bound, on an MI200's sensor", (struct tuned_job){memory_bound, .card = MI200},
          150, runs);
    score("At its power limit", (struct tuned_job){power_capped, .card = H100}, 150, runs);
    score("Compute-bound, by power limit", (struct tuned_job){compute_bound, .tunes_limit = true},
          150, runs);
    score("Memory-bound, 8 ranks", (struct tuned_job){memory_bound, .ranks = 8}, 150, runs);
    score("Compute-bound, energy × time, any slowdown",
          (struct tuned_job){compute_bound, .goal = {true, 100}}, 150, runs);
    score("Memory-bound, at most 1% slower",
          (struct tuned_job){memory_bound, .goal.max_slowdown = 0.01}, 150, runs);
    score("Compute-bound, 5% noise", (struct tuned_job){compute_bound, .noise = 0.05}, 150, runs);
    score("Compute-bound, 10% noise", (struct tuned_job){compute_bound, .noise = 0.1}, 400, runs);
    score("Memory-bound, 10% noise", (struct tuned_job){memory_bound, .noise = 0.1}, 400, runs);
    score("Compute-bound, steps of 2 s", (struct tuned_job){compute_bound, .scale = 20}, 700, runs);
    return EXIT_SUCCESS;
}
