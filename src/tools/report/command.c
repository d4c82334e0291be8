#include "formats/overlap.h"
#include "formats/read.h"
#include "render/text/report.h"
#include "tools/bench/publish.h"
#include "tools/bench/sweep/saved.h"
#include "tools/commands.h"
#include "tools/common/option_groups.h"
#include "tools/report/hdf5.h"
#include "tools/report/progress.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static const struct usage usage = {
    .command = "report",
    .synopsis = "[options] PATH...",
    .about =
        "Summarises the recordings that 'joules run -o' made, merging all the ranks, steps and "
        "restarts of a job, "
        "the folder of a 'joules bench -o', or a log from another tool such as nvidia-smi.\n"
        "A PATH is a file, a folder, or '-' for standard input. A log's times are local, as TZ "
        "says, unless they name a zone.",
    .examples = "joules report job1\n"
                "joules report --by user /var/log/joules/2026-03\n"
                "joules report job1 --trace both.json --join profiler.json\n"
                "joules report nvidia-smi.csv --json energy.json\n"
                "zcat gpu.log.gz | joules report - --columns timestamp,index,power.draw",
};

static const struct option_spec join_options[] = {
    {"join", "FILE", "With --trace: include this trace from PyTorch's profiler, and use its clock.",
     .offset = offsetof(struct output_options, joined_path)},
    {0},
};

struct report {
    const struct read_options *options;
    struct inputs inputs;
    struct hdf5_converter hdf5;
    struct outputs outputs;
    struct analysis *analysis;
};

static bool check_not_inputs(const struct outputs *outputs, const struct input *items, size_t count,
                             struct error *error)
{
    for (size_t i = 0; i < count; i++)
        if (!outputs_check_not_input(outputs, &items[i].identity, items[i].path, error))
            return false;
    return true;
}

static bool check_not_file(const struct outputs *outputs, const char *path, struct error *error)
{
    struct stat identity;
    if (!path || (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &identity) : stat(path, &identity)))
        return true;
    return outputs_check_not_input(outputs, &identity, path, error);
}

static bool open_files(struct report *report, char **paths, struct error *error)
{
    struct inputs *inputs = &report->inputs;
    struct outputs *outputs = &report->outputs;
    inputs->converter = hdf5_converter_init(&report->hdf5, inputs);
    for (; *paths; paths++)
        if (!inputs_add(inputs, *paths, error))
            return false;
    if (!outputs_open(outputs, NO_RANK, error))
        return false;
    outputs_unlink_if_new(outputs);
    return check_not_inputs(outputs, inputs->recordings.items, inputs->recordings.count, error) &&
           check_not_inputs(outputs, inputs->logs.items, inputs->logs.count, error) &&
           check_not_file(outputs, report->options->windows_path, error) &&
           check_not_file(outputs, outputs->options->joined_path, error);
}

static void take_event_and_rows(void *self, const struct event *event)
{
    struct report *report = self;
    emit_event(analysis_sink(report->analysis), event);
    emit_event(outputs_reading_sink(&report->outputs), event);
    outputs_spool(&report->outputs);
}

static bool summarise(struct report *report, struct summary *summary, struct error *error)
{
    struct analysis_options wanted = outputs_analysis_options(&report->outputs);
    report->analysis = analysis_new(&wanted);
    if (!report->analysis)
        return fail_out_of_memory(error);
    struct sink sink = analysis_sink(report->analysis);
    if (wanted.rows.take || outputs_reading_sink(&report->outputs).take)
        sink = (struct sink){take_event_and_rows, report};
    struct progress progress;
    bool is_read =
        read_inputs(&report->inputs, report->options, sink, progress_begin(&progress), error);
    progress_end(&progress);
    if (!is_read)
        return false;
    analysis_finish(report->analysis);
    return (analysis_summarise(report->analysis, 0, summary) || fail_out_of_memory(error)) &&
           check_logs_apart(&report->inputs, summary, error);
}

static int publish(const struct summary *summary, struct outputs *outputs)
{
    int fd = outputs_table_fd(outputs);
    bool written = outputs_finish(outputs, summary);
    struct text out = {0};
    if (!outputs->options->quiet)
        render_text(summary, wants_colour(fd), &out);
    int status = print_text(&out, fd);
    return written ? status : STATUS_FAILED;
}

static int report_paths(char **paths, const struct output_options *output_choices,
                        const struct read_options *read_choices)
{
    struct report report = {.options = read_choices};
    struct summary summary;
    struct error error;
    outputs_init(&report.outputs, output_choices);
    summary_init(&summary);
    bool summarised = open_files(&report, paths, &error) && summarise(&report, &summary, &error);
    analysis_free(report.analysis);
    int status = STATUS_FAILED;
    if (summarised) {
        outputs_explain(&report.outputs, &summary.notes);
        status = publish(&summary, &report.outputs);
    } else {
        complain("%s", error.message);
        outputs_abandon(&report.outputs);
    }
    summary_free(&summary);
    inputs_free(&report.inputs);
    return status;
}

static bool suits_a_sweep(const struct output_options *output, const struct read_options *read)
{
    const struct factors *factors = &output->factors;
    return sweep_has_outputs(output) && !factors->pue.given && !factors->carbon_g_per_kwh.given &&
           !factors->price_per_kwh.given && !output->choices.idle_power_w.given &&
           output->choices.work.count == 0 && !read->windows_path &&
           !describes_a_log(&read->import) && !describes_recordings(&read->replay);
}

int command_report(char **words)
{
    struct output_options output_choices = {0};
    struct read_options read_choices = {0};
    struct criteria criteria = {NULL, NAN};
    const struct option_group groups[] = {{output_options, &output_choices},
                                          {join_options, &output_choices},
                                          {scope_options, &output_choices.choices.scope},
                                          {choice_options, &output_choices.choices},
                                          {factor_options, &output_choices.factors},
                                          {read_options, &read_choices},
                                          {criteria_options, &criteria},
                                          {0}};
    int status;
    if (!parse_options(&usage, groups, words, &status))
        return status;
    signal(SIGXFSZ, SIG_IGN); /* so that a write fails, and is complained of */
    if (!words[0])
        return wrong_usage(&usage, "name a recording's folder or a log, or '-' for standard input");
    if (output_choices.joined_path && !output_choices.paths[OUTPUT_TRACE])
        return wrong_usage(&usage, "--join needs --trace, to name the file that gets both traces");
    for (char **path = words; *path; path++) {
        if (!is_saved_sweep(*path))
            continue;
        if (!words[1] && suits_a_sweep(&output_choices, &read_choices))
            return report_saved_sweep(*path, criteria, &output_choices);
        return wrong_usage(&usage,
                           "%s holds a sweep, which is reported alone, and takes no options for "
                           "logs, sums, carbon, cost, idle power, work, --windows-csv or --trace",
                           *path);
    }
    if (criteria.window || !isnan(criteria.max_slowdown_percent))
        return wrong_usage(&usage, "--window and --max-slowdown are for the folder of a 'joules "
                                   "bench'; to add windows from a file, use --windows");
    read_choices.replay.is_system_scope = is_system_scope(output_choices.choices.scope);
    return report_paths(words, &output_choices, &read_choices);
}
