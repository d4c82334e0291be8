#include "tools/jpwr/jpwr.h"

#include "monitor/ipc/job.h"
#include "tools/commands.h"
#include "tools/common/child.h"
#include "tools/common/program.h"
#include "tools/common/sibling.h"
#include "tools/jpwr/files.h"

#include <string.h>
#include <unistd.h>

struct jpwr {
    struct jpwr_options options;
    struct origin origin;
    frame_renderer *render;
    struct inheritance inheritance;
    struct monitor *monitor; /* NULL where nothing is measured */
    struct power_rows rows;
    struct jpwr_tables tables;
    struct jpwr_files files;
};

static void add_python_string(struct text *out, const char *string)
{
    char quote = strchr(string, '\'') && !strchr(string, '"') ? '"' : '\'';
    text_add_char(out, quote);
    for (const char *at = string; *at; at++) {
        static const char escaped[] = "\n\r\t";
        if (*at == quote || *at == '\\')
            text_printf(out, "\\%c", *at);
        else if (strchr(escaped, *at))
            text_printf(out, "\\%c", "nrt"[strchr(escaped, *at) - escaped]);
        else if ((unsigned char)*at < ' ' || *at == 0x7f)
            text_printf(out, "\\x%02x", *at);
        else
            text_add_char(out, *at);
    }
    text_add_char(out, quote);
}

static void announce(const struct jpwr *jpwr)
{
    struct text out = {0};
    text_add(&out, jpwr->monitor ? "Measuring Energy while executing [" : "Executing [");
    for (char **word = jpwr->options.command; *word; word++) {
        add_python_string(&out, *word);
        text_add(&out, word[1] ? ", " : "]\n");
    }
    print_text(&out, STDOUT_FILENO);
    if (jpwr->origin.rank == 0 && !jpwr->options.ranks.listed)
        complain("each rank measures its whole node, so add up the files of only one rank per "
                 "node; 'joules run -o DIR' gives the job's total");
}

static struct monitor *open_monitor(struct jpwr *jpwr, struct error *error)
{
    struct text sources = {0};
    for (size_t i = 0; i < jpwr->options.methods.count; i++)
        text_printf(&sources, "%s%s", i > 0 ? "," : "", jpwr->options.methods.items[i]->source);
    jpwr->rows.interval_s = jpwr->options.interval_ms / 1000;
    struct monitor_options options = {
        .selection = {.sources = text_string(&sources), .devices = "all", .no_late_devices = true},
        .interval_s = jpwr->rows.interval_s,
        .hosts_command = true,
        .command = jpwr->options.command,
        .observer = power_rows_sink(&jpwr->rows),
    };
    struct monitor *monitor = monitor_open(&options, error);
    text_free(&sources);
    return monitor;
}

static void drop_absent_methods(struct jpwr_methods *methods)
{
    size_t kept = 0;
    for (size_t i = 0; i < methods->count; i++) {
        struct inventory inventory;
        struct error error;
        if (inventory_open(&inventory, &(struct selection){.sources = methods->items[i]->source},
                           &error))
            methods->items[kept++] = methods->items[i];
        else
            complain("going on without %s: %s", methods->items[i]->name, error.message);
        inventory_close(&inventory);
    }
    methods->count = kept;
}

static bool find_devices(struct jpwr *jpwr, struct error *error)
{
    struct jpwr_options *options = &jpwr->options;
    jpwr->monitor = open_monitor(jpwr, error);
    /* Having failed to find a source, a monitor has not yet told its observer of anything. */
    if (!jpwr->monitor && options->ignore_errors && jpwr->rows.columns.count == 0) {
        drop_absent_methods(&options->methods);
        if (options->methods.count == 0)
            return fail(error, "no method can be used");
        jpwr->monitor = open_monitor(jpwr, error);
    }
    for (size_t i = 0; jpwr->monitor && i < options->methods.count; i++) {
        if (jpwr_add_columns(&jpwr->tables, options->methods.items[i], jpwr->monitor, error))
            continue;
        if (!options->ignore_errors)
            return false;
        complain("%s", error->message);
    }
    return jpwr->monitor && (jpwr->tables.columns.count > 0 || fail(error, "there is no device"));
}

static bool prepare(struct jpwr *jpwr, struct error *error)
{
    const struct jpwr_options *options = &jpwr->options;
    if (find_devices(jpwr, error))
        return jpwr_files_open(&jpwr->files, options, &jpwr->tables, jpwr->origin.host, error);
    if (options->ignore_errors)
        complain("the command runs unmeasured: %s", error->message);
    monitor_close(jpwr->monitor);
    jpwr->monitor = NULL;
    return options->ignore_errors;
}

static void report(struct jpwr *jpwr)
{
    struct summary summary;
    if (monitor_summarise(jpwr->monitor, &summary) &&
        jpwr_fill_tables(&jpwr->tables, &jpwr->rows, &summary)) {
        struct text out = {0};
        jpwr_print_tables(&jpwr->tables, &out);
        /* The files come first: before a second Ctrl-C, and before a pipe that nobody reads. */
        jpwr_files_write(&jpwr->files, &jpwr->tables, jpwr->render, &out);
        child_release_signals(&jpwr->inheritance);
        print_text(&out, STDOUT_FILENO);
        jpwr_warn(&jpwr->tables, &summary);
        if (jpwr->rows.out_of_memory)
            complain("memory ran out, so the power table ends early; the energies are whole");
    } else {
        complain("there was not enough memory to make the tables");
    }
    summary_free(&summary);
}

/* Once the command has started, no failure of ours changes how we end. */
static struct outcome execute(struct jpwr *jpwr)
{
    struct error error;
    struct child child = {.command = jpwr->options.command, .monitor = jpwr->monitor};
    announce(jpwr);
    if (jpwr->monitor) {
        child.environment = monitor_environment(jpwr->monitor);
        monitor_start(jpwr->monitor);
    }
    bool started = child_run(&child, &jpwr->inheritance, &error);
    if (jpwr->monitor)
        monitor_stop(jpwr->monitor, child.outcome, SETTLE_IF_LONG);
    if (!started)
        complain("%s", error.message);
    else if (jpwr->monitor)
        report(jpwr);
    return child.outcome;
}

/* Returns only on failure. */
static int hand_over_for_hdf5(char **words)
{
    char path[PATH_MAX];
    if (!find_sibling("jpwr", path))
        complain("this build cannot write HDF5; add --df-filetype csv, or install libhdf5 (Debian: "
                 "libhdf5-dev) and build joules again");
    else if (sibling_lacks_library(path))
        complain("HDF5 files need libhdf5; install it, build joules again on this machine, or add "
                 "--df-filetype csv");
    else
        become_sibling(path, words);
    return STATUS_REFUSED;
}

int jpwr_main(char **words, frame_renderer *render_hdf5)
{
    struct jpwr jpwr = {0};
    const struct jpwr_options *options = &jpwr.options;
    identify_job(&jpwr.origin);
    int status;
    if (!jpwr_parse(words, jpwr.origin.rank < 0 ? 0 : jpwr.origin.rank, &jpwr.options, &status))
        return status;
    jpwr.render = options->as_csv ? frame_render_csv : render_hdf5;
    if (options->folder && !jpwr.render)
        return hand_over_for_hdf5(words);

    struct error error;
    if (!program_check(options->command[0], &status, &error)) {
        complain("%s", error.message);
        return status;
    }
    child_prepare(&jpwr.inheritance);
    struct outcome outcome = {.exit_code = STATUS_REFUSED};
    bool measures = !options->ranks.listed || options->ranks.own_is_listed;
    if (!measures || prepare(&jpwr, &error))
        outcome = execute(&jpwr);
    else
        complain("%s", error.message);
    monitor_close(jpwr.monitor);
    jpwr_files_abandon(&jpwr.files);
    jpwr_tables_free(&jpwr.tables);
    power_rows_free(&jpwr.rows);
    inheritance_free(&jpwr.inheritance);
    exit_like(outcome);
}

int command_jpwr(char **words)
{
    return jpwr_main(words, NULL);
}
