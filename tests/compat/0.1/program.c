/* NOLINTBEGIN(readability-redundant-declaration) */
#include <stdbool.h>
#include <stdio.h>

#ifdef JOULES_H
_Static_assert(JOULES_OK == 0, "a status has changed");
_Static_assert(JOULES_ERROR_ARGUMENT == 1, "a status has changed");
_Static_assert(JOULES_ERROR_MEMORY == 2, "a status has changed");
_Static_assert(JOULES_ERROR_OPEN == 3, "a status has changed");
_Static_assert(JOULES_ERROR_UNKNOWN_WINDOW == 4, "a status has changed");
_Static_assert(JOULES_ERROR_STATE == 5, "a status has changed");
_Static_assert(JOULES_ERROR_FORKED == 6, "a status has changed");
#else
typedef unsigned joules_status;
#endif

typedef struct joules_options joules_options;
typedef struct joules_monitor joules_monitor;
typedef struct joules_window joules_window;
typedef struct joules_result joules_result;

const char *joules_version(void);
const char *joules_error_message(void);
joules_status joules_options_new(joules_options **options);
void joules_options_free(joules_options *options);
joules_status joules_options_set_sources(joules_options *options, const char *sources);
joules_status joules_options_set_devices(joules_options *options, const char *devices);
joules_status joules_options_set_gpus(joules_options *options, const int *gpus, size_t count);
joules_status joules_options_set_output(joules_options *options, const char *folder);
joules_status joules_options_set_windows_csv(joules_options *options, const char *path);
joules_status joules_options_set_keep_power(joules_options *options, bool keep);
joules_status joules_options_set_interval_ms(joules_options *options, double interval_ms);
joules_status joules_options_set_poll(joules_options *options, bool poll);
joules_status joules_options_set_measured_only(joules_options *options, bool only);
joules_status joules_monitor_open(const joules_options *options, joules_monitor **monitor);
joules_status joules_monitor_stop(joules_monitor *monitor);
void joules_monitor_close(joules_monitor *monitor);
size_t joules_monitor_channel_count(const joules_monitor *monitor);
const char *joules_monitor_channel_id(const joules_monitor *monitor, size_t channel);
size_t joules_monitor_gpu_count(const joules_monitor *monitor);
int joules_monitor_gpu_channel(const joules_monitor *monitor, int gpu);
double joules_monitor_elapsed_s(joules_monitor *monitor);
joules_status joules_monitor_result(joules_monitor *monitor, joules_result **result);
joules_status joules_monitor_result_between(joules_monitor *monitor, double begin_s, double end_s,
                                            joules_result **result);
joules_status joules_monitor_power_rows(joules_monitor *monitor, const double **cells,
                                        size_t *row_count);
joules_status joules_monitor_begin(joules_monitor *monitor, const char *name, const int *gpus,
                                   size_t gpu_count);
joules_status joules_monitor_take(joules_monitor *monitor, const char *name,
                                  joules_window **window);
joules_status joules_monitor_end(joules_monitor *monitor, const char *name);
joules_status joules_window_begin(joules_monitor *monitor, const char *name,
                                  joules_window **window);
joules_status joules_window_begin_on(joules_monitor *monitor, const char *name, const int *gpus,
                                     size_t gpu_count, joules_window **window);
joules_status joules_window_add_work(joules_window *window, const char *unit, double amount);
joules_status joules_window_end(joules_window *window);
joules_status joules_window_result(joules_window *window, bool wait, joules_result **result);
void joules_window_free(joules_window *window);
void joules_result_free(joules_result *result);
double joules_result_energy_j(const joules_result *result);
double joules_result_uncertainty_j(const joules_result *result);
double joules_result_duration_s(const joules_result *result);
double joules_result_mean_power_w(const joules_result *result);
double joules_result_channel_energy_j(const joules_result *result, const char *id);
double joules_result_joules_per(const joules_result *result, const char *unit);
double joules_result_per_second(const joules_result *result, const char *unit);
bool joules_result_is_final(const joules_result *result);
bool joules_result_is_complete(const joules_result *result);
bool joules_result_is_estimated(const joules_result *result);
const char *joules_result_json(joules_result *result);
const char *joules_result_table(joules_result *result);
/* NOLINTEND(readability-redundant-declaration) */

int main(void)
{
    joules_monitor *monitor;
    joules_window *window;
    joules_result *run;
    joules_result *step;
    if (joules_monitor_open(NULL, &monitor) ||
        joules_window_begin_on(monitor, "step", (int[]){1}, 1, &window) ||
        joules_window_add_work(window, "tokens", 10) || joules_window_end(window) ||
        joules_monitor_stop(monitor) || joules_window_result(window, true, &step) ||
        joules_monitor_result(monitor, &run)) {
        puts(joules_error_message());
        return 1;
    }
    printf("%.0f %.0f\n", joules_result_mean_power_w(run), joules_result_mean_power_w(step));
    joules_result_free(run);
    joules_result_free(step);
    joules_window_free(window);
    joules_monitor_close(monitor);
    return 0;
}
