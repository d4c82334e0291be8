/*
 * joules: the energy of GPU and HPC jobs, and how far to trust the figure.
 *
 * A monitor reads the sensors. A window is a named interval of time on a monitor. A result holds
 * the figures of a window, a whole run, a recording or a log. An unknown figure is NaN, never 0.
 *
 * The library never prints, exits or installs a signal handler, and its threads take no signals.
 * A monitor may be used from any number of threads; every other object from one at a time.
 * Freeing NULL is harmless.
 */
#ifndef JOULES_H
#define JOULES_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define JOULES_API __attribute__((visibility("default")))

typedef struct joules_options joules_options;
typedef struct joules_monitor joules_monitor;
typedef struct joules_window joules_window;
typedef struct joules_result joules_result;

typedef enum joules_status {
    JOULES_OK = 0,
    JOULES_ERROR_ARGUMENT = 1,       /* an argument is NULL, empty or out of range */
    JOULES_ERROR_MEMORY = 2,         /* memory ran out */
    JOULES_ERROR_OPEN = 3,           /* the sensors or the files asked for cannot be used */
    JOULES_ERROR_UNKNOWN_WINDOW = 4, /* no window of that name is open */
    JOULES_ERROR_STATE = 5,          /* the window has ended, or the monitor has stopped */
    JOULES_ERROR_FORKED = 6,         /* the monitor belongs to the parent of this process */
} joules_status;

/* The library's release: "0.1.0". */
JOULES_API const char *joules_version(void);

/* The cause and the remedy of this thread's latest failure. Valid until its next one. */
JOULES_API const char *joules_error_message(void);

/* Options. Setters copy their arguments. */

JOULES_API joules_status joules_options_new(joules_options **options);
JOULES_API void joules_options_free(joules_options *options);
/* A comma-separated list of sources, such as "nvidia,rapl". `joules list` names them all. */
JOULES_API joules_status joules_options_set_sources(joules_options *options, const char *sources);
/* A comma-separated list of channel ids and UUID prefixes, or "all". */
JOULES_API joules_status joules_options_set_devices(joules_options *options, const char *devices);
/* A shell command that prints the whole node's watts. It is run about once a second. */
JOULES_API joules_status joules_options_set_meter_command(joules_options *options,
                                                          const char *command);
/* Measures only these GPUs, as CUDA or HIP numbers them in this process. */
JOULES_API joules_status joules_options_set_gpus(joules_options *options, const int *gpus,
                                                 size_t count);
/* Keeps a recording in this folder, for `joules report`. */
JOULES_API joules_status joules_options_set_output(joules_options *options, const char *folder);
/* Adds a label to the recording and the results: up to 8, each key once, of up to 255 bytes. */
JOULES_API joules_status joules_options_set_label(joules_options *options, const char *key,
                                                  const char *value);
/* Writes a CSV row for every window to this file, which no other monitor may share. */
JOULES_API joules_status joules_options_set_windows_csv(joules_options *options, const char *path);
/*
 * With true, every power reading stays in memory, for joules_monitor_power_rows(). Such a monitor
 * does not read who uses the devices, so it gives no "attributed_energy_j".
 */
JOULES_API joules_status joules_options_set_keep_power(joules_options *options, bool keep);
/* The sampling period: 1 to 60,000 ms, and 100 by default. */
JOULES_API joules_status joules_options_set_interval_ms(joules_options *options,
                                                        double interval_ms);
/*
 * With false, the sensors are read only when windows begin and end, at most once per sensor
 * period. No thread is started, unless a device has no working counter or one that can wrap.
 */
JOULES_API joules_status joules_options_set_poll(joules_options *options, bool poll);
/* With true, opening fails where the figure would be an estimate. */
JOULES_API joules_status joules_options_set_measured_only(joules_options *options, bool only);
/* What the energy, the windows and the work cover: "accelerators", "cpu" or "system". */
JOULES_API joules_status joules_options_set_scope(joules_options *options, const char *scope);
/* What that scope draws when idle. Results then have "above_idle_j". */
JOULES_API joules_status joules_options_set_idle_power_w(joules_options *options, double power_w);
/*
 * In place of that, joules_monitor_open() first measures the idle draw for 1 to 3,600 s. As with
 * sleep(), a signal that the calling thread handles ends the wait early.
 */
JOULES_API joules_status joules_options_set_idle_s(joules_options *options, double idle_s);
/*
 * For joules_result_load(): the result also keeps every channel's power curve, at 24 bytes a
 * reading, and a row for every window.
 */
JOULES_API joules_status joules_options_set_keep_details(joules_options *options, bool keep);
/*
 * For joules_result_load(): an option of `joules report`, without its dashes. They are "scope",
 * "idle-power", "work" (once for each unit, as "flop=2.4e18"), "windows", "columns", "log-step",
 * "sensor-timing", "log-gpus", "date-order", "decimal-mark", "encoding", "by", "all-hosts", and
 * "sum", "last" and "add-logs", whose value is NULL.
 */
JOULES_API joules_status joules_options_set_report_option(joules_options *options, const char *name,
                                                          const char *value);

/* Monitors */

/*
 * Starts measuring. `options` may be NULL. Under `joules run`, the monitor shares that run's
 * readings and its windows appear in that run's summary.
 *
 * In a forked child, an inherited monitor makes no driver call and changes nothing in the parent.
 * Its windows still reach `joules run`, but asking for a result gives JOULES_ERROR_FORKED.
 */
JOULES_API joules_status joules_monitor_open(const joules_options *options,
                                             joules_monitor **monitor);
/* Ends the measurement and the recording, in 0.25 s or so. Results stay available. Repeatable. */
JOULES_API joules_status joules_monitor_stop(joules_monitor *monitor);
/* Stops and frees it. Its windows may be freed later, but not otherwise used. */
JOULES_API void joules_monitor_close(joules_monitor *monitor);

/*
 * The measured channels. An id looks like "nvidia:0"; it is NULL past the last one, and lasts as
 * long as the monitor. When a driver answers late, its devices replace its placeholder and may add
 * to the count. That never happens with joules_options_set_keep_power().
 */
JOULES_API size_t joules_monitor_channel_count(const joules_monitor *monitor);
JOULES_API const char *joules_monitor_channel_id(const joules_monitor *monitor, size_t channel);
/* How many GPUs CUDA or HIP shows this process. */
JOULES_API size_t joules_monitor_gpu_count(const joules_monitor *monitor);
/* The channel that measures one of them, or -1 if it is not measured. */
JOULES_API int joules_monitor_gpu_channel(const joules_monitor *monitor, int gpu);

/* Seconds since the monitor opened, up to when it stopped. */
JOULES_API double joules_monitor_elapsed_s(joules_monitor *monitor);
/* The whole run so far, with totals per window name. It does not wait. */
JOULES_API joules_status joules_monitor_result(joules_monitor *monitor, joules_result **result);
/* The time between two values of joules_monitor_elapsed_s(). It does not wait. */
JOULES_API joules_status joules_monitor_result_between(joules_monitor *monitor, double begin_s,
                                                       double end_s, joules_result **result);
/*
 * Once it has stopped: the power readings that it was told to keep, a row for each sampling step.
 * A row is the Unix time in seconds, then the watts of each channel, or NaN. The monitor owns them.
 */
JOULES_API joules_status joules_monitor_power_rows(joules_monitor *monitor, const double **cells,
                                                   size_t *row_count);
/*
 * Once it has stopped: joules_result_load() of its own run, with the details, whatever else its
 * output folder holds. Other ranks' recordings are included, as far as they have got.
 */
JOULES_API joules_status joules_monitor_load(joules_monitor *monitor, joules_result **result);

/* Opens a window that the monitor holds. `gpus` is as for joules_window_begin_on(), or NULL. */
JOULES_API joules_status joules_monitor_begin(joules_monitor *monitor, const char *name,
                                              const int *gpus, size_t gpu_count);
/*
 * Takes back the newest window that joules_monitor_begin() opened under this name, this thread's
 * before any other's. It is still open: add its work, then end and free it.
 */
JOULES_API joules_status joules_monitor_take(joules_monitor *monitor, const char *name,
                                             joules_window **window);
/* Takes that window, ends it and frees it. */
JOULES_API joules_status joules_monitor_end(joules_monitor *monitor, const char *name);

/*
 * Windows may nest, overlap and repeat. Beginning and ending only take a timestamp. Names and
 * units have 1 to 255 bytes.
 */

JOULES_API joules_status joules_window_begin(joules_monitor *monitor, const char *name,
                                             joules_window **window);
/* A window over some GPUs only, as CUDA or HIP numbers them. */
JOULES_API joules_status joules_window_begin_on(joules_monitor *monitor, const char *name,
                                                const int *gpus, size_t gpu_count,
                                                joules_window **window);
/* Counts work, such as 512 "tokens", in an open window. A window takes up to 8 units. */
JOULES_API joules_status joules_window_add_work(joules_window *window, const char *unit,
                                                double amount);
/*
 * Sets a tag of an open window, such as "id" to "17", for its CSV row and the recording. A window
 * takes up to 8 tags. A key has 1 to 255 bytes, and a value up to 255.
 */
JOULES_API joules_status joules_window_set_tag(joules_window *window, const char *key,
                                               const char *value);
/* The window stays, for joules_window_result(), until it is freed. */
JOULES_API joules_status joules_window_end(joules_window *window);
/*
 * With `wait`, it waits until the figures are final, about 2 s at most. Without, it gives the best
 * figures so far, with a wider uncertainty. An open window is measured up to now.
 */
JOULES_API joules_status joules_window_result(joules_window *window, bool wait,
                                              joules_result **result);
/* Ends it if it is open. It stays in the monitor's totals. */
JOULES_API void joules_window_free(joules_window *window);

/* Results. The caller frees each. It is a copy, so it may outlive its window and its monitor. */

/*
 * What `joules report PATH` gives for a recording, a folder of a job's recordings, or another
 * tool's log. It touches no sensor. `options` may be NULL.
 */
JOULES_API joules_status joules_result_load(const char *path, const joules_options *options,
                                            joules_result **result);
JOULES_API void joules_result_free(joules_result *result);
/* The job's energy: the selected accelerators, or CPU and DRAM where there are none. */
JOULES_API double joules_result_energy_j(const joules_result *result);
/* A half-width meant to cover the truth 95% of the time, the sensor's calibration aside. */
JOULES_API double joules_result_uncertainty_j(const joules_result *result);
JOULES_API double joules_result_duration_s(const joules_result *result);
JOULES_API double joules_result_mean_power_w(const joules_result *result);
/* One channel's share, by its id. */
JOULES_API double joules_result_channel_energy_j(const joules_result *result, const char *id);
/* Joules per unit, and units per second, of a window's work or of a whole run's. */
JOULES_API double joules_result_joules_per(const joules_result *result, const char *unit);
JOULES_API double joules_result_per_second(const joules_result *result, const char *unit);
/* False while later readings may still change the figures. */
JOULES_API bool joules_result_is_final(const joules_result *result);
/* False if a channel in the total has a gap. */
JOULES_API bool joules_result_is_complete(const joules_result *result);
/* True if the figure comes from a model of the CPU, not from a sensor. */
JOULES_API bool joules_result_is_estimated(const joules_result *result);
/*
 * Everything, notes included, in the form of `joules run --json`. A window's result has that one
 * window in "windows". The result owns the string. NULL when memory runs out.
 */
JOULES_API const char *joules_result_json(joules_result *result);
/* As joules_result_json(), but the table that `joules run` prints. */
JOULES_API const char *joules_result_table(joules_result *result);

/*
 * Walking a result. A key is one of the JSON's, with a dot before the member of an object:
 * "peak_power_w", "throttle.sw_power_cap", "joules_per.tokens". True and false are 1 and 0. What is
 * unknown, absent or past the end is NaN or NULL. The result owns the strings.
 */

JOULES_API double joules_result_number(const joules_result *result, const char *key);
JOULES_API const char *joules_result_text(const joules_result *result, const char *key);

/* Of all hosts. Only those that are "in_total" add up. Ids repeat from "host" to "host". */
JOULES_API size_t joules_result_channel_count(const joules_result *result);
JOULES_API double joules_result_channel_number(const joules_result *result, size_t channel,
                                               const char *key);
JOULES_API const char *joules_result_channel_text(const joules_result *result, size_t channel,
                                                  const char *key);

/* Each stands for all the windows of one "name". */
JOULES_API size_t joules_result_window_count(const joules_result *result);
JOULES_API double joules_result_window_number(const joules_result *result, size_t window,
                                              const char *key);
JOULES_API const char *joules_result_window_text(const joules_result *result, size_t window,
                                                 const char *key);
/* Its units of work, such as "tokens", from 0 on. */
JOULES_API const char *joules_result_window_unit(const joules_result *result, size_t window,
                                                 size_t unit);
/* One of the result's channels, within those windows. */
JOULES_API double joules_result_window_channel_number(const joules_result *result, size_t window,
                                                      size_t channel, const char *key);
/* As joules_result_is_complete(), within those windows. */
JOULES_API bool joules_result_window_is_complete(const joules_result *result, size_t window);

/*
 * The JSON in pieces, since it takes 1 kB for each name and channel: the run with an empty
 * "windows", and an array of up to `count` of those, with or without their "channels". The caller
 * frees the string with joules_string_free(). NULL when memory runs out.
 */
JOULES_API char *joules_result_run_json(const joules_result *result);
JOULES_API char *joules_result_windows_json(const joules_result *result, size_t first, size_t count,
                                            bool with_channels);
JOULES_API void joules_string_free(char *string);

/* The details of a loaded result. See joules_options_set_keep_details(). The result owns them. */

typedef struct joules_power_point {
    double unix_s; /* from 0 for a log with no dates */
    double duration_s;
    double power_w; /* the mean over that time, or NaN in a gap */
} joules_power_point;

/*
 * The curve that a channel's energy comes from, with sensor lag and counter corrections applied.
 * Returns the number of points. A host's channels have the same times, and a last point of no
 * duration marks the end.
 */
JOULES_API size_t joules_result_power_curve(const joules_result *result, size_t channel,
                                            const joules_power_point **points);
/* The table of `joules report --windows-csv`. NULL without details. */
JOULES_API const char *joules_result_windows_csv(const joules_result *result);

/* The run's notes, and then each channel's. A code, such as "counter_stuck", never changes. */
JOULES_API size_t joules_result_note_count(const joules_result *result);
JOULES_API const char *joules_result_note_code(const joules_result *result, size_t note);
JOULES_API const char *joules_result_note_text(const joules_result *result, size_t note);
/* The channel that it is about, or -1. */
JOULES_API int joules_result_note_channel(const joules_result *result, size_t note);

#ifdef __cplusplus
}
#endif

#endif
