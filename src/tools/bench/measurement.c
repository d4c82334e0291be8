#include "tools/bench/bench.h"

#include "base/escape.h"
#include "base/units.h"
#include "tools/common/child.h"
#include "tools/common/console.h"
#include "base/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#define MAX_VARIABLES 16
#define SHOWN_OUTPUT_BYTES 8192

struct surroundings {
    const struct caller *caller;
    int input, output;
    struct label limit_variables[2];
    char *environment[MAX_VARIABLES];
};

static void enter_surroundings(void *self)
{
    const struct surroundings *surroundings = self;
    dup2(surroundings->input, STDIN_FILENO);
    if (surroundings->output >= 0) {
        dup2(surroundings->output, STDOUT_FILENO);
        dup2(surroundings->output, STDERR_FILENO);
    }
    caller_become(surroundings->caller);
}

static void fill_environment(struct surroundings *surroundings, const struct monitor *monitor,
                             struct setting setting)
{
    char **next = surroundings->environment;
    double limit_w = setting.power_limit_w;
    if (!isnan(limit_w)) {
        surroundings->limit_variables[0] = label_printf("JOULES_POWER_LIMIT_W=%.10g", limit_w);
        surroundings->limit_variables[1] = label_printf("MAX_WATT=%.10g", limit_w);
        *next++ = surroundings->limit_variables[0].text;
        *next++ = surroundings->limit_variables[1].text;
    }
    for (size_t i = 0; i < CALLER_VARIABLES; i++)
        if (surroundings->caller->variables[i].length > 0)
            *next++ = surroundings->caller->variables[i].bytes;
    char **last = &surroundings->environment[MAX_VARIABLES - 1];
    for (char *const *variable = monitor_environment(monitor); *variable && next < last; variable++)
        *next++ = *variable;
}

/* The user owns it, so that the command can open it again as /dev/stdout. */
static bool open_output(struct trial *trial, const struct caller *caller, struct error *error)
{
    if (!caller_begin_acting(caller, error))
        return false;
    trial->output = open_scratch_file();
    bool opened = (trial->output >= 0 && fcntl(trial->output, F_SETFL, O_APPEND) == 0) ||
                  fail(error,
                       "cannot keep the command's output in a temporary file: %s; set TMPDIR, or "
                       "use --show-output",
                       strerror(errno));
    caller_end_acting(caller);
    return opened;
}

/* The recording waits in memory: it is the user's file, and the monitor may be running as root. */
static struct monitor *open_monitor(struct trial *trial, const struct bench *bench,
                                    char *const *command, struct error *error)
{
    struct monitor_options options = bench->monitor_options;
    options.command = command;
    options.hosts_command = command != NULL;
    if (options.output_folder)
        options.observer = record_writer_sink(&trial->recording);
    options.output_folder = NULL;
    return monitor_open(&options, error);
}

static bool finish(struct trial *trial, struct monitor *monitor, struct outcome outcome,
                   struct error *error)
{
    monitor_stop(monitor, outcome, SETTLE_ALWAYS);
    bool summarised = monitor_summarise(monitor, &trial->summary);
    monitor_close(monitor);
    return summarised || fail_out_of_memory(error);
}

static bool measure(struct trial *trial, struct bench *bench, struct surroundings *surroundings,
                    struct setting setting, struct error *error)
{
    struct monitor *monitor = open_monitor(trial, bench, bench->command, error);
    if (!monitor)
        return false;
    fill_environment(surroundings, monitor, setting);
    struct child child = {bench->command, surroundings->environment, enter_surroundings,
                          .set_up_self = surroundings};
    monitor_start(monitor);
    bool started = child_run(&child, &bench->inheritance, error);
    bench->interruption = child.relay.interruption;
    trial->was_suspended = child.relay.was_suspended;
    if (started)
        return finish(trial, monitor, child.outcome, error);
    monitor_close(monitor);
    return false;
}

void trial_init(struct trial *trial)
{
    *trial = (struct trial){.output = -1};
    summary_init(&trial->summary);
}

void trial_reset(struct trial *trial)
{
    summary_free(&trial->summary);
    text_free(&trial->recording.text);
    if (trial->output >= 0)
        close(trial->output);
    trial_init(trial);
}

bool trial_run_command(struct trial *trial, struct bench *bench, struct setting setting,
                       struct error *error)
{
    if (!bench->options.show_output && !open_output(trial, &bench->caller, error))
        return false;
    /* The first run would use up a shared input, and leave the others less to do. */
    int input = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (input < 0)
        return fail(error, "cannot open /dev/null: %s", strerror(errno));
    struct surroundings surroundings = {&bench->caller, input, .output = trial->output};
    bool measured = measure(trial, bench, &surroundings, setting, error);
    close(input);
    return measured;
}

bool trial_idle(struct trial *trial, struct bench *bench, struct error *error)
{
    struct monitor *monitor = open_monitor(trial, bench, NULL, error);
    if (!monitor)
        return false;
    monitor_start(monitor);
    pause_for(bench, bench->options.idle_s);
    return finish(trial, monitor, (struct outcome){.exit_code = -1}, error);
}

void trial_show_output(const struct trial *trial)
{
    char bytes[SHOWN_OUTPUT_BYTES + 1];
    off_t size = trial->output < 0 ? 0 : lseek(trial->output, 0, SEEK_END);
    off_t skipped = size > SHOWN_OUTPUT_BYTES ? size - SHOWN_OUTPUT_BYTES : 0;
    ssize_t length = size > 0 ? pread(trial->output, bytes, SHOWN_OUTPUT_BYTES, skipped) : 0;
    if (length <= 0)
        return;
    for (ssize_t i = 0; i < length; i++)
        if (bytes[i] == '\0' || bytes[i] == '\t')
            bytes[i] = ' ';
    bytes[length] = '\0';
    complain(skipped > 0 ? "its output ended as follows; --show-output shows it all"
                         : "its output was:");
    struct text out = {0};
    char *rest;
    for (char *line = strtok_r(bytes, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
        text_add(&out, "  | ");
        add_printable(&out, line);
        text_add_char(&out, '\n');
    }
    print_text(&out, STDERR_FILENO);
}
