/* Prints the nanoseconds of a window, then of two clock readings, in each of N threads at once. */
#include <joules.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define REPEATS 5000000
#define MAX_THREADS 64

static joules_monitor *monitor;

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void *make_windows(void *unused)
{
    for (int i = 0; i < REPEATS; i++) {
        joules_window *window;
        if (joules_window_begin(monitor, "step", &window) != JOULES_OK)
            abort();
        joules_window_end(window);
        joules_window_free(window);
    }
    return unused;
}

static void *read_clocks(void *unused)
{
    struct timespec now;
    for (int i = 0; i < 2 * REPEATS; i++)
        clock_gettime(CLOCK_MONOTONIC, &now);
    return unused;
}

static double time_each_ns(void *(*work)(void *), long thread_count)
{
    pthread_t threads[MAX_THREADS];
    double began_ns = now_ns();
    for (long i = 0; i < thread_count; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (long i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    return (now_ns() - began_ns) / REPEATS;
}

int main(int count, char **arguments)
{
    long thread_count = count == 2 ? strtol(arguments[1], NULL, 10) : 1;
    if (thread_count > MAX_THREADS || joules_monitor_open(NULL, &monitor) != JOULES_OK)
        return 1;
    printf("%f ", time_each_ns(make_windows, thread_count));
    printf("%f\n", time_each_ns(read_clocks, thread_count));
    joules_monitor_close(monitor);
    return 0;
}
