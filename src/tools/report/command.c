#include "analysis/outliers.h"
#include "formats/recording/replay.h"
#include "render/text/table.h"
#include "tools/bench/publish.h"
#include "tools/bench/sweep/saved.h"
#include "tools/commands.h"
#include "tools/common/option_groups.h"
#include "tools/report/logs.h"
#include "tools/report/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct usage usage = {
    .command = "report",
    .synopsis = "[options] PATH...",
    .about =
        "Summarises the recordings that 'joules run -o' made, merging all the ranks of a job, "
        "the folder of a 'joules bench -o', or a log from another tool such as nvidia-smi.\n"
        "A PATH is a file, a folder, or '-' for standard input. A log's times are local, as TZ "
        "says, unless they name a zone.",
    .examples = "joules report job1\n"
                "joules report nvidia-smi.csv --json energy.json\n"
                "zcat gpu.log.gz | joules report - --columns timestamp,index,power.draw",
};

static bool spare_inputs(const struct outputs *outputs, const struct input *items, size_t count,
                         struct error *error)
{
    for (size_t i = 0; i < count; i++)
        if (!outputs_spare(outputs, &items[i].identity, items[i].path, error))
            return false;
    return true;
}

static bool gather(struct inputs *inputs, char **paths, struct outputs *outputs,
                   struct error *error)
{
    for (; *paths; paths++)
        if (!inputs_add(inputs, *paths, error))
            return false;
    if (inputs->recordings.count > 0 && inputs->logs.count > 0)
        return fail(error, "%s is a recording and %s is not; report them one at a time",
                    inputs->recordings.items[0].path, inputs->logs.items[0].path);
    if (!outputs_open(outputs, NO_RANK, error))
        return false;
    outputs_withdraw(outputs);
    return spare_inputs(outputs, inputs->recordings.items, inputs->recordings.count, error) &&
           spare_inputs(outputs, inputs->logs.items, inputs->logs.count, error);
}

static bool load_windows(struct tally *tally, const struct log_options *options,
                         struct error *error)
{
    const char *path = options->windows_path;
    if (!path)
        return true;
    struct stat identity;
    int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &identity) != 0)
        fail(error, "cannot read %s: %s", path, strerror(errno));
    else if (outputs_spare(tally->outputs, &identity, path, error))
        tally->windows = window_file_read(fd, path, &options->import, error);
    if (fd >= 0)
        close(fd);
    return tally->windows;
}

/* The options for dates and numbers are not among these, since they also suit --windows. */
static bool describes_a_log(const struct import_options *import)
{
    return import->columns || import->log_step_s > 0 || import->timing.period_s > 0 ||
           import->gpu_count > 0;
}

static bool tally_recordings(struct tally *tally, const struct inputs *inputs,
                             const struct import_options *import, struct error *error)
{
    if (describes_a_log(import))
        return fail(error, "--columns, --log-step, --log-gpus and --sensor-timing are for other "
                           "tools' logs, not for recordings");
    const char **paths = calloc(inputs->recordings.count, sizeof *paths);
    if (!paths)
        return fail_out_of_memory(error);
    for (size_t i = 0; i < inputs->recordings.count; i++)
        paths[i] = inputs->recordings.items[i].path;
    struct progress progress;
    struct sink sink = progress_begin(&progress, -1, tally_sink(tally));
    bool replayed = replay_recordings(paths, inputs->recordings.count, sink, error);
    progress_end(&progress);
    free(paths);
    if (!replayed || !tally_finish_host(tally, error))
        return false;
    return note_outliers(&tally->summary) || fail_out_of_memory(error);
}

static int publish(const struct summary *summary, struct outputs *outputs)
{
    int fd = outputs_table_fd(outputs);
    bool written = outputs_finish(outputs, summary);
    struct text out = {0};
    if (!outputs->options->quiet)
        render_table(summary, wants_colour(fd), &out);
    int status = print_text(&out, fd);
    return written ? status : STATUS_FAILED;
}

static int report(char **paths, const struct output_options *output_choices,
                  const struct log_options *log_choices)
{
    struct error error;
    struct inputs inputs = {0};
    struct outputs outputs;
    struct tally tally;
    outputs_init(&outputs, output_choices);
    tally_init(&tally, &outputs);

    bool tallied =
        gather(&inputs, paths, &outputs, &error) && load_windows(&tally, log_choices, &error);
    if (tallied && inputs.recordings.count > 0)
        tallied = tally_recordings(&tally, &inputs, &log_choices->import, &error);
    else if (tallied)
        tallied = tally_logs(&tally, &inputs, log_choices, &error);

    int status = STATUS_FAILED;
    if (tallied) {
        if (tally.windows)
            window_file_add_notes(tally.windows, &tally.summary.notes);
        summary_set_factors(&tally.summary, &output_choices->factors);
        status = publish(&tally.summary, &outputs);
    } else {
        complain("%s", error.message);
        outputs_abandon(&outputs);
    }
    tally_free(&tally);
    inputs_free(&inputs);
    return status;
}

static bool suits_a_sweep(const struct output_options *output, const struct log_options *log)
{
    const struct factors *factors = &output->factors;
    return !output->paths[OUTPUT_WINDOWS] && !factors->pue.given &&
           !factors->carbon_g_per_kwh.given && !factors->price_per_kwh.given &&
           !log->windows_path && !describes_a_log(&log->import);
}

int command_report(char **words)
{
    struct output_options output_choices = {0};
    struct log_options log_choices = {0};
    struct criteria criteria = {NULL, NAN};
    const struct option_group groups[] = {{output_options, &output_choices},
                                          {factor_options, &output_choices.factors},
                                          {log_options, &log_choices},
                                          {criteria_options, &criteria},
                                          {0}};
    int status;
    if (!parse_options(&usage, groups, words, &status))
        return status;
    signal(SIGXFSZ, SIG_IGN); /* so that a write fails, and is complained of */
    if (!words[0])
        return wrong_usage(&usage, "name a recording's folder or a log, or '-' for standard input");
    for (char **path = words; *path; path++) {
        if (!is_saved_sweep(*path))
            continue;
        if (!words[1] && suits_a_sweep(&output_choices, &log_choices))
            return report_saved_sweep(*path, criteria, &output_choices);
        return wrong_usage(&usage,
                           "%s holds a sweep, which is reported alone, and takes no options for "
                           "logs, carbon, cost or --windows-csv",
                           *path);
    }
    if (criteria.window || !isnan(criteria.max_slowdown_percent))
        return wrong_usage(&usage, "--window and --max-slowdown are for the folder of a 'joules "
                                   "bench'; to add windows from a file, use --windows");
    return report(words, &output_choices, &log_choices);
}
