/* Prints glibc's version, and a window's start, end and energy. */
#include <gnu/libc-version.h>
#include <joules.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int main(void)
{
    joules_monitor *monitor;
    joules_window *window;
    joules_result *result;
    if (joules_monitor_open(NULL, &monitor) || joules_window_begin(monitor, "sleep", &window))
        return 1;
    double begin_s = now_s();
    sleep(2);
    double end_s = now_s();
    if (joules_window_end(window) || joules_window_result(window, true, &result))
        return 1;
    printf("%s %f %f %f\n", gnu_get_libc_version(), begin_s, end_s, joules_result_energy_j(result));
    joules_monitor_close(monitor);
    return 0;
}
