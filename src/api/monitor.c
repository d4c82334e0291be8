#include "api/objects.h"

#include "base/clock.h"
#include "base/descriptor.h"
#include "base/float_state.h"
#include "monitor/sampling/schedule.h"

#include <math.h>
#include <stdlib.h>

static void measure_idle(struct monitor *monitor, double idle_s)
{
    int64_t begin_ns = monotonic_ns(); /* opening has just read the sensors */
    /* It does not resume after a signal, so that Ctrl-C in an interpreter is not held up. */
    struct timespec end = ns_to_timespec(begin_ns + s_to_ns(idle_s));
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
    monitor_end_idle(monitor, begin_ns);
}

static bool open_monitor(joules_monitor *opened, const joules_options *options, struct error *error)
{
    struct monitor_options settings = {
        .selection = {options->sources, options->devices, options->meter_command, options->gpus,
                      options->gpu_count, .measured_only = options->measured_only,
                      .no_late_devices = options->keep_power},
        .interval_s = options->interval_s,
        .instant = true,
        .edges_only = options->edges_only,
        .tracks_use = !options->keep_power,
        .labels = options->labels,
        .output_folder = options->output,
        .analysis = {.choices = options->choices, .keeps_shares = true},
    };
    if (options->keep_power) {
        opened->power_rows.interval_s =
            options->interval_s > 0 ? options->interval_s : DEFAULT_INTERVAL_S;
        settings.observer = power_rows_sink(&opened->power_rows);
    }
    if (options->windows_csv) {
        opened->rows_file = rows_file_open(options->windows_csv, error);
        if (!opened->rows_file)
            return false;
        rows_file_attach(opened->rows_file, &settings);
    }
    opened->monitor = monitor_open(&settings, error);
    if (!opened->monitor)
        return false;
    /* The program may change its working directory before it asks for the recording. */
    opened->recording_folder = options->output ? realpath(options->output, NULL) : NULL;
    opened->choices = options->choices;
    if (opened->rows_file)
        rows_file_begin(opened->rows_file);
    if (options->idle_s > 0)
        measure_idle(opened->monitor, options->idle_s);
    monitor_start(opened->monitor);
    return true;
}

joules_status joules_monitor_open(const joules_options *options, joules_monitor **monitor)
{
    HOLD_FLOAT_STATE();
    if (!monitor)
        return api_fail_null(__func__);
    *monitor = NULL;
    if (options && options->idle_s > 0 && options->choices.idle_power_w.given)
        return api_fail(JOULES_ERROR_ARGUMENT,
                        "idle_s measures what idle_power_w gives; set only one of them");
    *monitor = calloc(1, sizeof **monitor);
    if (!*monitor)
        return api_fail_memory();
    struct error error;
    struct standard_numbers reserved = reserve_standard_numbers();
    bool opened = open_monitor(*monitor, options ? options : &(joules_options){0}, &error);
    release_standard_numbers(&reserved);
    if (opened)
        return JOULES_OK;
    rows_file_close((*monitor)->rows_file);
    power_rows_free(&(*monitor)->power_rows);
    free(*monitor);
    *monitor = NULL;
    return api_fail(JOULES_ERROR_OPEN, "%s", error.message);
}

joules_status joules_monitor_stop(joules_monitor *monitor)
{
    HOLD_FLOAT_STATE();
    if (!monitor)
        return api_fail_null(__func__);
    monitor_stop(monitor->monitor, (struct outcome){.exit_code = -1}, SETTLE_ALWAYS);
    monitor->has_stopped = true;
    return JOULES_OK;
}

void joules_monitor_close(joules_monitor *monitor)
{
    HOLD_FLOAT_STATE();
    if (!monitor)
        return;
    bool inherited = monitor_is_inherited(monitor->monitor);
    /* No result can be asked for any more, so only a file gains from the sensors' next update. */
    bool has_files = monitor->recording_folder || monitor->rows_file;
    monitor_stop(monitor->monitor, (struct outcome){.exit_code = -1},
                 has_files ? SETTLE_IF_LONG : SETTLE_NEVER);
    named_windows_free(monitor);
    monitor_close(monitor->monitor);
    if (!inherited) {
        rows_file_close(monitor->rows_file);
        power_rows_free(&monitor->power_rows);
    }
    free(monitor->recording_folder);
    free(monitor);
}

size_t joules_monitor_channel_count(const joules_monitor *monitor)
{
    return monitor ? monitor_channel_count(monitor->monitor) : 0;
}

const char *joules_monitor_channel_id(const joules_monitor *monitor, size_t channel)
{
    return channel < joules_monitor_channel_count(monitor)
               ? monitor_channel(monitor->monitor, channel)->id
               : NULL;
}

size_t joules_monitor_gpu_count(const joules_monitor *monitor)
{
    return monitor ? monitor_gpu_count(monitor->monitor) : 0;
}

int joules_monitor_gpu_channel(const joules_monitor *monitor, int gpu)
{
    return monitor ? monitor_gpu_channel(monitor->monitor, gpu) : -1;
}

double joules_monitor_elapsed_s(joules_monitor *monitor)
{
    if (!monitor)
        return NAN;
    return ns_to_s(monitor_now_ns(monitor->monitor) - monitor_start_ns(monitor->monitor));
}

joules_status joules_monitor_result(joules_monitor *monitor, joules_result **result)
{
    HOLD_FLOAT_STATE();
    if (!monitor || !result)
        return api_fail_null(__func__);
    *result = NULL;
    if (monitor_is_inherited(monitor->monitor))
        return api_fail_forked();
    joules_result *made =
        result_new(monitor_is_final(monitor->monitor, monitor_now_ns(monitor->monitor)));
    bool filled = made && monitor_summarise(monitor->monitor, &made->summary);
    if (filled && monitor->rows_file)
        rows_file_explain(monitor->rows_file, &made->summary.notes);
    return result_deliver(made, filled, result);
}

joules_status joules_monitor_result_between(joules_monitor *monitor, double begin_s, double end_s,
                                            joules_result **result)
{
    HOLD_FLOAT_STATE();
    if (!monitor || !result)
        return api_fail_null(__func__);
    *result = NULL;
    if (!(begin_s >= 0 && begin_s <= end_s))
        return api_fail(JOULES_ERROR_ARGUMENT, "%g s to %g s is not a stretch of time", begin_s,
                        end_s);
    if (monitor_is_inherited(monitor->monitor))
        return api_fail_forked();
    double elapsed_s = joules_monitor_elapsed_s(monitor);
    int64_t begin_ns = monitor_start_ns(monitor->monitor) + s_to_ns(fmin(begin_s, elapsed_s));
    int64_t end_ns = monitor_start_ns(monitor->monitor) + s_to_ns(fmin(end_s, elapsed_s));
    joules_result *made = result_new(monitor_is_final(monitor->monitor, end_ns));
    bool filled =
        made && monitor_summarise_between(monitor->monitor, begin_ns, end_ns, &made->summary);
    return result_deliver(made, filled, result);
}

joules_status joules_monitor_power_rows(joules_monitor *monitor, const double **cells,
                                        size_t *row_count)
{
    HOLD_FLOAT_STATE();
    if (!monitor || !cells || !row_count)
        return api_fail_null(__func__);
    *cells = NULL;
    *row_count = 0;
    if (monitor_is_inherited(monitor->monitor))
        return api_fail_forked();
    if (!monitor->power_rows.finished)
        return api_fail(JOULES_ERROR_STATE, "there are no power rows; ask for them with "
                                            "joules_options_set_keep_power(), and stop first");
    if (monitor->power_rows.out_of_memory)
        return api_fail_memory();
    *cells = monitor->power_rows.cells.items;
    *row_count = power_rows_count(&monitor->power_rows);
    return JOULES_OK;
}
