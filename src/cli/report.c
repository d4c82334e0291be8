#include "base/number.h"
#include "cli/bench/publish.h"
#include "cli/commands.h"
#include "cli/logs.h"
#include "cli/option_groups.h"
#include "cli/progress.h"
#include "record/replay.h"
#include "report/outliers.h"
#include "report/table.h"
#include "sweep/saved.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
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

static bool parse_log_step(const char *value, void *field, struct error *expected)
{
    return parse_milliseconds(value, 0.001, 86400e3, field, expected);
}

static bool parse_sensor_timing(const char *value, void *field, struct error *expected)
{
    double period_ms;
    double window_ms;
    if (!scan_decimal(&value, &period_ms) || *value != '/' ||
        !parse_decimal(value + 1, &window_ms) || period_ms <= 0 || period_ms > 3600e3 ||
        window_ms < 0 || window_ms > 3600e3)
        return fail(expected, "a period and a window in milliseconds, such as 100/1000");
    *(struct timing *)field = (struct timing){period_ms / 1000, window_ms / 1000};
    return true;
}

static bool parse_gpu_count(const char *value, void *field, struct error *expected)
{
    return parse_whole_in_range(value, 1, MAX_CHANNELS, field, expected);
}

static bool parse_date_order(const char *value, void *field, struct error *expected)
{
    static const char *const names[] = {
        [DATE_ORDER_DMY] = "dmy", [DATE_ORDER_MDY] = "mdy", [DATE_ORDER_YMD] = "ymd"};
    for (enum date_order order = DATE_ORDER_DMY; order <= DATE_ORDER_YMD; order++) {
        if (strcasecmp(value, names[order]) == 0) {
            *(enum date_order *)field = order;
            return true;
        }
    }
    return fail(expected, "dmy, mdy or ymd");
}

static bool parse_decimal_mark(const char *value, void *field, struct error *expected)
{
    bool is_comma = strcmp(value, "comma") == 0;
    *(char *)field = is_comma ? ',' : '.';
    return is_comma || strcmp(value, "point") == 0 || fail(expected, "point or comma");
}

static const struct option_spec log_options[] = {
    {"windows", "FILE",
     "Report these windows too: CSV with the header name,start,end, in Unix seconds.",
     .offset = offsetof(struct log_options, windows_path)},
    {"columns", "LIST",
     "Name the columns of a log with no header: timestamp, index, power.draw and so on. '-' skips "
     "one.",
     .offset = offsetof(struct log_options, import.columns)},
    {"log-step", "MS", "The step of a log with no timestamps.",
     .offset = offsetof(struct log_options, import.log_step_s), .parse = parse_log_step},
    {"sensor-timing", "P/W", "The logged power's update period and averaging window, in ms.",
     .offset = offsetof(struct log_options, import.timing), .parse = parse_sensor_timing},
    {"log-gpus", "N", "How many GPUs take turns in a log that has no index.",
     .offset = offsetof(struct log_options, import.gpu_count), .parse = parse_gpu_count},
    {"date-order", "ORDER", "How to read 01/02/2024: dmy, mdy or ymd.",
     .offset = offsetof(struct log_options, import.date_order), .parse = parse_date_order},
    {"decimal-mark", "MARK", "How to read 1,234 and 1.234: point or comma.",
     .offset = offsetof(struct log_options, import.decimal_mark), .parse = parse_decimal_mark},
    {"add-logs", NULL, "Add up several logs, each from another host.",
     .offset = offsetof(struct log_options, add)},
    {0},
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
    return outputs_open(outputs, NO_RANK, error) &&
           spare_inputs(outputs, inputs->recordings.items, inputs->recordings.count, error) &&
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

static bool tally_recordings(struct tally *tally, const struct inputs *inputs,
                             const struct import_options *import, struct error *error)
{
    if (import->columns || import->log_step_s > 0 || import->timing.period_s > 0 ||
        import->gpu_count > 0)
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
    /* Where a file has taken stdout, the table and its warnings still reach the user. */
    int fd = outputs_use_stdout(outputs) ? STDERR_FILENO : STDOUT_FILENO;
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

    if (tallied && tally.windows)
        window_file_add_notes(tally.windows, &tally.summary.notes);

    int status = STATUS_FAILED;
    if (tallied) {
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
    const struct import_options *import = &log->import;
    return !output->paths[OUTPUT_WINDOWS] && !factors->pue.given &&
           !factors->carbon_g_per_kwh.given && !factors->price_per_kwh.given &&
           !log->windows_path && !import->columns && import->log_step_s == 0 &&
           import->timing.period_s == 0 && import->gpu_count == 0;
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
    if (!words[0])
        return wrong_usage(&usage, "name a recording's folder or a log, or '-' for standard input");
    for (char **path = words; *path; path++)
        if (is_saved_sweep(*path))
            return words[1] || !suits_a_sweep(&output_choices, &log_choices)
                       ? wrong_usage(&usage,
                                     "%s holds a sweep, which is reported alone, and takes no "
                                     "options for logs, carbon, cost or --windows-csv",
                                     *path)
                       : report_saved_sweep(*path, criteria, &output_choices);
    if (criteria.window || !isnan(criteria.max_slowdown_percent))
        return wrong_usage(&usage, "--window and --max-slowdown are for the folder of a 'joules "
                                   "bench'; to add windows from a file, use --windows");
    return report(words, &output_choices, &log_choices);
}
