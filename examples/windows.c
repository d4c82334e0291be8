/*
 * The energy of a loop's steps.
 *
 *     cc windows.c -o windows $(pkg-config --cflags --libs joules) && ./windows
 */
#include <joules.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    STEPS = 20,
    TERMS = 20000000
};

static void check(joules_status status)
{
    if (status != JOULES_OK) {
        (void)fprintf(stderr, "joules: %s\n", joules_error_message());
        exit(EXIT_FAILURE);
    }
}

/* Your kernel goes here. If it runs on a GPU, wait for it before the window ends. */
static void compute(void)
{
    volatile double sum = 0;
    for (int i = 1; i <= TERMS; i++)
        sum += 1.0 / i;
}

int main(void)
{
    joules_monitor *monitor = NULL;
    check(joules_monitor_open(NULL, &monitor));

    joules_window *step = NULL;
    for (int i = 0; i < STEPS; i++) {
        joules_window_free(step); /* it stays in the monitor's totals */
        check(joules_window_begin(monitor, "step", &step));
        compute();
        check(joules_window_add_work(step, "terms", TERMS));
        check(joules_window_end(step));
    }
    check(joules_monitor_stop(monitor));

    joules_result *last = NULL;
    check(joules_window_result(step, true, &last));
    printf("The last step: %.3f ± %.3f J in %.6f s%s\n", joules_result_energy_j(last),
           joules_result_uncertainty_j(last), joules_result_duration_s(last),
           joules_result_is_estimated(last) ? " (an estimate)" : "");

    joules_result *run = NULL;
    check(joules_monitor_result(monitor, &run));
    const char *table = joules_result_table(run);
    printf("%s", table ? table : "");

    joules_result_free(run);
    joules_result_free(last);
    joules_window_free(step);
    joules_monitor_close(monitor);
    return EXIT_SUCCESS;
}
