/* `joules bench`: its options, and what it does before and after the runs. */
#include "tools/bench/bench.h"

#include "monitor/ipc/job.h"
#include "tools/bench/pause.h"
#include "tools/bench/publish.h"
#include "tools/bench/run_sweep.h"
#include "tools/commands.h"
#include "tools/common/child.h"
#include "tools/common/option_groups.h"
#include "tools/common/program.h"
#include "tools/common/range_variables.h"
#include "tools/common/settings.h"
#include "tools/common/signal_forwarding.h"

#include <malloc.h>
#include <unistd.h>

#define DEFAULT_ROUNDS 5
#define MAX_WAIT_S 86400

static const struct usage usage = {
    .command = "bench",
    .synopsis = "[options] [--] COMMAND [ARGUMENT...]",
    .about = "Repeats a command, and gives its mean energy, time and power with 95% confidence "
             "intervals.\n"
             "With --power-limits, --clocks or --param it does so for each value, and recommends "
             "one. Limits and clocks need root; under sudo the command still runs as you. The "
             "GPUs' settings are put back however it ends.",
    .examples = "joules bench --warmup 1 -- ./simulate\n"
                "sudo joules bench --power-limits 150:300:25 -o sweep1 -- ./simulate\n"
                "sudo joules bench --clocks 900:1800:150 -- python generate.py\n"
                "joules bench --param batch=8,16,32 -- python train.py {batch}\n"
                "joules report sweep1 --max-slowdown 10",
    .wraps_command = true,
};

static bool parse_runs(const char *value, void *field, struct error *expected)
{
    return parse_whole_in_range(value, 1, MAX_ROUNDS, field, expected);
}

static bool parse_warmups(const char *value, void *field, struct error *expected)
{
    return parse_whole_in_range(value, 0, MAX_ROUNDS, field, expected);
}

static bool parse_wait(const char *value, void *field, struct error *expected)
{
    return parse_in_range(value, 0, MAX_WAIT_S, "seconds", field, expected);
}

static bool parse_limits(const char *value, void *field, struct error *expected)
{
    return limit_list_parse(value, field, expected);
}

static bool parse_clocks(const char *value, void *field, struct error *expected)
{
    return clock_list_parse(value, field, expected);
}

static bool parse_parameter(const char *value, void *field, struct error *expected)
{
    return parameters_add(field, value, expected);
}

static const struct option_spec bench_options[] = {
    {"power-limits", "LIST",
     "Try these on every selected GPU, in watts: 150,200,250 or 150:300:25.",
     .offset = offsetof(struct bench_options, plan.limits), .parse = parse_limits},
    {"clocks", "LIST",
     "Try these ceilings on the GPUs' clock, in MHz, written alike. With both, each list is swept "
     "alone.",
     .offset = offsetof(struct bench_options, plan.clocks), .parse = parse_clocks},
    {"param", "NAME=A,B,C",
     "Run the command with each value in place of {NAME}. Several give every combination.",
     .offset = offsetof(struct bench_options, plan.parameters), .parse = parse_parameter},
    {"runs", "N", "How many runs to measure at each point. The default is 5.",
     .offset = offsetof(struct bench_options, plan.rounds), .parse = parse_runs, .letter = 'r'},
    {"warmup", "N", "How many runs of each variant to make first, and leave out.",
     .offset = offsetof(struct bench_options, warmups), .parse = parse_warmups, .letter = 'w'},
    {"cooldown", "S", "Wait this long before each run.",
     .offset = offsetof(struct bench_options, cooldown_s), .parse = parse_wait},
    {"idle", "S", "First measure the idle draw for this long, to give the energy above it.",
     .offset = offsetof(struct bench_options, idle_s), .parse = parse_wait},
    {"keep-going", NULL, "Carry on after a run fails. It never enters a mean.",
     .offset = offsetof(struct bench_options, keep_going), .letter = 'k'},
    {"show-output", NULL, "Show the command's output. Otherwise only a failed run's is shown.",
     .offset = offsetof(struct bench_options, show_output)},
    {0},
};

static const struct option_spec folder_options[] = {
    {"output", "DIR", "Record each run there, for 'joules report DIR'.",
     .offset = offsetof(struct monitor_options, output_folder), .letter = 'o'},
    {"measured-only", NULL, "Refuse to start rather than estimate.",
     .offset = offsetof(struct monitor_options, selection.measured_only)},
    {0},
};

static const struct option_spec result_options[] = {
    {"json", "FILE", "Write the result as JSON. Any FILE may be '-', for standard output.",
     .offset = offsetof(struct output_options, paths[OUTPUT_JSON])},
    {"html", "FILE", "Write one self-contained page, with charts.",
     .offset = offsetof(struct output_options, paths[OUTPUT_HTML])},
    {"markdown", "FILE", "Write a paragraph and tables for a paper or a model card.",
     .offset = offsetof(struct output_options, paths[OUTPUT_MARKDOWN])},
    {"csv", "FILE", "Write a row for every run.",
     .offset = offsetof(struct output_options, paths[OUTPUT_READINGS])},
    {"quiet", NULL, "Print no progress and no table.",
     .offset = offsetof(struct output_options, quiet), .letter = 'q'},
    {0},
};

static bool check_programs(struct bench *bench, struct error *error)
{
    const struct parameters *parameters = &bench->sweep.plan.parameters;
    for (char *const *word = bench->command; *word && parameters->count > 0; word++)
        if (!command_line_add(&bench->sweep.template, word, 1))
            return fail_out_of_memory(error);
    bool found = true;
    for (size_t i = 0; found && i < (size_t)variant_count(parameters); i++) {
        struct command_line line = {0};
        int status;
        found = variant_command(parameters, i, bench->command, &line)
                    ? program_check(line.items[0], &status, error)
                    : fail_out_of_memory(error);
        command_line_free(&line);
    }
    return found;
}

/* Checks each setting, and moves the clocks to ones that the GPUs take. Two may become one. */
static bool fit_plan(struct bench *bench, struct error *error)
{
    struct plan *plan = &bench->sweep.plan;
    struct value_list clocks = {0};
    for (size_t i = 0; i < plan_setting_count(plan); i++) {
        struct setting setting = plan_setting(plan, i);
        if (!gpu_set_fit(&bench->gpus, &setting, error))
            return false;
        if (!bench->status.quiet)
            announce_snapping(plan_setting(plan, i).clock_limit_mhz, setting.clock_limit_mhz);
        if (!isnan(setting.clock_limit_mhz))
            value_list_add(&clocks, setting.clock_limit_mhz);
    }
    plan->clocks = clocks;
    return true;
}

/* Changes no setting. */
static bool claim_gpus(struct bench *bench, struct error *error)
{
    unsigned parts = plan_parts(&bench->sweep.plan);
    return !parts ||
           (gpu_set_open(&bench->gpus, &bench->monitor_options.selection, error) &&
            gpu_set_claim(&bench->gpus, parts, empty_setting(), error) && fit_plan(bench, error));
}

/* The folder comes first, since the other files may be meant to go in it. */
static bool open_files(struct bench *bench, struct outputs *outputs, struct error *error)
{
    const char *folder = bench->monitor_options.output_folder;
    file_owner_begin(bench->sudo_user.files);
    bool opened = (!folder || sweep_folder_create(&bench->folder, folder, &bench->sweep, error)) &&
                  outputs_open(outputs, NO_RANK, error) &&
                  (!folder || outputs_check_not_sweep(outputs, folder, error));
    file_owner_end(bench->sudo_user.files);
    return opened;
}

static bool run_guarded(struct bench *bench)
{
    struct error error;
    if (!bench->status.quiet)
        announce_restoring(&bench->gpus);
    if (!gpu_set_check_access(&bench->gpus, &error) ||
        !guardian_ensure(&bench->guardian, &bench->gpus, &error)) {
        complain("%s", error.message);
        return false;
    }
    bool finished = run_sweep(bench);
    bool restored = restore_settings(&bench->gpus, &bench->sweep.notes);
    guardian_dismiss(&bench->guardian);
    return finished && restored;
}

/* No signal can end us between the first change of a setting and the last. */
static bool run_with_signals_held(struct bench *bench)
{
    signals_hold();
    bool succeeded = bench->gpus.list.count > 0 ? run_guarded(bench) : run_sweep(bench);
    pause_for(bench, 0); /* takes a signal that came after the last run */
    child_release_signals(&bench->inheritance);
    return succeeded;
}

static int conclude(struct bench *bench, struct outputs *outputs)
{
    bool has_runs = bench->sweep.runs.count > 0;
    file_owner_begin(bench->sudo_user.files);
    sweep_folder_close(&bench->folder, has_runs);
    if (!has_runs) {
        outputs_abandon(outputs);
        return STATUS_FAILED;
    }
    status_finish(&bench->status);
    int status = publish_sweep(&bench->sweep, outputs);
    return sweep_counted_runs(&bench->sweep) > 0 ? status : STATUS_FAILED;
}

static struct outcome bench_command(struct bench *bench, const struct output_options *choices)
{
    struct error error;
    struct outputs outputs;
    child_prepare(&bench->inheritance);
    outputs_init(&outputs, choices);
    bool ready = check_programs(bench, &error) && server_tokens_check(&bench->tokens, &error) &&
                 range_variables_make(&bench->monitor_options, &error) &&
                 sudo_user_find(&bench->sudo_user, &error) && claim_gpus(bench, &error) &&
                 open_files(bench, &outputs, &error);
    if (!ready)
        complain("%s", error.message);
    bool succeeded = ready && run_with_signals_held(bench) && !bench->lost_a_recording;
    gpu_set_close(&bench->gpus);
    int status = conclude(bench, &outputs);
    return (struct outcome){succeeded ? status : STATUS_FAILED, .signal = bench->interruption};
}

int command_bench(char **words)
{
    struct bench bench = {.options.plan.rounds = DEFAULT_ROUNDS, .command = words};
    struct criteria criteria = {.max_slowdown_percent = DEFAULT_MAX_SLOWDOWN_PERCENT};
    struct output_options choices = {0};
    const struct option_group groups[] = {
        {bench_options, &bench.options},
        {criteria_options, &criteria},
        {scope_options, &bench.options.plan.scope},
        {folder_options, &bench.monitor_options},
        {label_options, &bench.monitor_options},
        {range_options, &bench.monitor_options},
        {server_options, &bench.tokens},
        {result_options, &choices},
        {selection_options, &bench.monitor_options.selection},
        {sampling_options, &bench.monitor_options},
        {0},
    };
    int status;
    if (!parse_options(&usage, groups, words, &status))
        return status;
    if (!words[0])
        return wrong_usage(&usage, "name a command to repeat, as in: joules bench -- sleep 1");
    const char *unused = unused_parameter(&bench.options.plan.parameters, words);
    if (unused)
        return wrong_usage(&usage, "the command has no {%s}; write that where the values go",
                           unused);
    if (plan_is_too_large(&bench.options.plan))
        return wrong_usage(&usage, "these values make more than %d points; sweep fewer at a time",
                           MAX_POINTS);

    struct origin origin = {0};
    if (identify_launcher(&origin))
        return wrong_usage(
            &usage,
            "this is rank %d of several (%s is set), whose repeats and settings would "
            "clash. On one node, put the launcher inside: joules bench -- mpirun ... "
            "On several, repeat 'joules run -o' on each rank, and use 'joules compare'",
            origin.rank, rank_variable(0));

    /* Each run has new threads. In arenas of their own they would not reuse the last run's memory.
     */
    mallopt(M_ARENA_MAX, 1);
    /* Every run must have the same devices. */
    bench.monitor_options.selection.no_late_devices = true;
    bench.status.quiet = choices.quiet;
    bench.status.early = isatty(STDERR_FILENO) && !bench.options.show_output;
    sweep_init(&bench.sweep, &bench.options.plan, criteria);
    struct outcome outcome = bench_command(&bench, &choices);
    sweep_free(&bench.sweep);
    status_lines_free(&bench.status);
    sudo_user_free(&bench.sudo_user);
    range_variables_free(&bench.monitor_options);
    inheritance_free(&bench.inheritance);
    exit_like(outcome);
}
