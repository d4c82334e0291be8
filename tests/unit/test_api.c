/* joules.h, on the fake NVIDIA driver. */
#include "unit/check.h"
#include "unit/nvidia_machine.h"

#include "base/clock.h"
#include "joules.h"

#include <dirent.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define TWO_GPUS "gpu H100 load_w 0:100 gpu H100 load_w 0:300"
#define THREADS 32
#define WINDOWS_PER_THREAD 6000

#define assert_ok(call) assert_int_equal((call), JOULES_OK)

static joules_monitor *open_on(const char *machine, bool poll, const char *output)
{
    open_nvidia_machine(machine);
    joules_options *options;
    joules_monitor *monitor;
    assert_ok(joules_options_new(&options));
    assert_ok(joules_options_set_poll(options, poll));
    assert_ok(joules_options_set_output(options, output));
    assert_ok(joules_monitor_open(options, &monitor));
    joules_options_free(options);
    return monitor;
}

static void pause_ms(int64_t ms)
{
    sleep_until_ns(monotonic_ns() + ms * NS_PER_MS);
}

static void expect_mean_power(joules_window *window, bool wait, double power_w, double share)
{
    joules_result *result;
    assert_ok(joules_window_result(window, wait, &result));
    assert_near(joules_result_mean_power_w(result), power_w, share * power_w);
    assert_true(joules_result_is_complete(result) && !joules_result_is_estimated(result));
    assert_true(!wait || joules_result_is_final(result));
    joules_result_free(result);
}

static void expect_in_summary(joules_monitor *monitor, const char *words)
{
    joules_result *result;
    assert_ok(joules_monitor_result(monitor, &result));
    if (!strstr(joules_result_json(result), words))
        fail_msg("no %s in %s", words, joules_result_json(result));
    joules_result_free(result);
}

static void windows_cover_all_gpus_or_some(void **state)
{
    (void)state;
    joules_monitor *monitor = open_on(TWO_GPUS, true, NULL);
    assert_int_equal(joules_monitor_gpu_count(monitor), 2);
    assert_string_equal(joules_monitor_channel_id(monitor, 1), "nvidia:1");
    joules_window *all;
    joules_window *second;
    assert_ok(joules_window_begin(monitor, "all", &all));
    assert_ok(joules_window_begin_on(monitor, "second", (int[]){1}, 1, &second));
    assert_ok(joules_window_add_work(second, "tokens", 30));
    assert_ok(joules_window_add_work(second, "tokens", 20));
    pause_ms(30);
    assert_ok(joules_window_end(second));
    expect_mean_power(all, false, 400, 0.01);
    expect_mean_power(second, true, 300, 0.01);

    assert_ok(joules_monitor_stop(monitor));
    joules_result *result;
    assert_ok(joules_window_result(second, true, &result));
    assert_near(joules_result_joules_per(result, "tokens"), joules_result_energy_j(result) / 50,
                1e-9);
    assert_true(isnan(joules_result_joules_per(result, "images")));
    assert_true(isnan(joules_result_channel_energy_j(result, "nvidia:0")));
    joules_result_free(result);
    expect_in_summary(monitor, "window_unended");
    joules_monitor_close(monitor);
    joules_window_free(all);
    joules_window_free(second);
}

static void misuse_is_a_clear_error(void **state)
{
    (void)state;
    joules_monitor *monitor = open_on(TWO_GPUS, true, NULL);
    joules_window *window;
    assert_int_equal(joules_monitor_end(monitor, "never"), JOULES_ERROR_UNKNOWN_WINDOW);
    assert_non_null(strstr(joules_error_message(), "never"));
    assert_int_equal(joules_window_begin(monitor, "", &window), JOULES_ERROR_ARGUMENT);
    assert_int_equal(joules_window_begin(NULL, "a", &window), JOULES_ERROR_ARGUMENT);
    assert_int_equal(joules_window_begin_on(monitor, "a", (int[]){-1}, 1, &window),
                     JOULES_ERROR_ARGUMENT);
    assert_ok(joules_monitor_begin(monitor, "a", NULL, 0));
    assert_ok(joules_monitor_take(monitor, "a", &window));
    assert_int_equal(joules_window_add_work(window, "tokens", NAN), JOULES_ERROR_ARGUMENT);
    assert_ok(joules_window_end(window));
    assert_int_equal(joules_window_end(window), JOULES_ERROR_STATE);
    assert_int_equal(joules_window_add_work(window, "tokens", 1), JOULES_ERROR_STATE);
    joules_window_free(window);
    assert_ok(joules_monitor_begin(monitor, "left open", NULL, 0));
    assert_ok(joules_monitor_stop(monitor));
    assert_int_equal(joules_window_begin(monitor, "a", &window), JOULES_ERROR_STATE);
    joules_monitor_close(monitor);
}

/* Counts this process's threads, and those that would take a signal. */
static int count_threads(int signal, int *taking)
{
    DIR *tasks = opendir("/proc/self/task");
    assert_non_null(tasks);
    int count = 0;
    *taking = 0;
    for (struct dirent *task; (task = readdir(tasks));) {
        char line[300];
        snprintf(line, sizeof line, "/proc/self/task/%s/status", task->d_name);
        FILE *status = task->d_name[0] == '.' ? NULL : fopen(line, "re");
        if (!status)
            continue;
        count++;
        while (fgets(line, sizeof line, status))
            if (strncmp(line, "SigBlk:", 7) == 0)
                *taking += !(strtoull(line + 7, NULL, 16) >> (signal - 1) & 1);
        fclose(status);
    }
    closedir(tasks);
    return count;
}

static void signals_stay_the_programs(void **state)
{
    (void)state;
    struct sigaction before[SIGSYS + 1];
    for (int signal = 1; signal <= SIGSYS; signal++)
        sigaction(signal, NULL, &before[signal]);
    joules_monitor *monitor = open_on(TWO_GPUS, true, NULL);
    for (int signal = 1; signal <= SIGSYS; signal++) {
        struct sigaction after;
        sigaction(signal, NULL, &after);
        assert_true(after.sa_handler == before[signal].sa_handler);
    }
    int taking;
    pause_ms(200);
    assert_true(count_threads(SIGINT, &taking) > 1);
    assert_int_equal(taking, 1);
    joules_monitor_close(monitor);
}

static void edges_alone_need_no_thread(void **state)
{
    (void)state;
    int taking;
    int threads = count_threads(SIGINT, &taking);
    joules_monitor *monitor = open_on(TWO_GPUS, false, NULL);
    joules_window *window;
    assert_ok(joules_window_begin(monitor, "step", &window));
    int64_t calls = count_nvml_calls("nvmlDeviceGetPowerUsage");
    pause_ms(1000);
    assert_int_equal(count_nvml_calls("nvmlDeviceGetPowerUsage"), calls);
    assert_true(count_threads(SIGINT, &taking) <= threads);
    assert_ok(joules_window_end(window));
    expect_mean_power(window, true, 400, 0.02);
    joules_window_free(window);
    joules_monitor_close(monitor);
}

static void edges_alone_still_catch_a_stuck_counter(void **state)
{
    (void)state;
    joules_monitor *monitor = open_on("gpu A100 load_w 0:200 counter_scale 0", false, NULL);
    joules_window *window;
    assert_ok(joules_window_begin(monitor, "step", &window));
    pause_ms(500);
    assert_ok(joules_window_end(window));
    expect_mean_power(window, true, 200, 0.01);
    expect_in_summary(monitor, "counter_stuck");
    joules_window_free(window);
    joules_monitor_close(monitor);
}

static bool child_finds_the_monitor_harmless(joules_monitor *monitor, joules_window *inherited)
{
    joules_result *result;
    bool harmless = joules_monitor_begin(monitor, "step", NULL, 0) == JOULES_OK &&
                    joules_monitor_end(monitor, "step") == JOULES_OK &&
                    joules_window_add_work(inherited, "tokens", 1) == JOULES_OK &&
                    joules_window_end(inherited) == JOULES_OK &&
                    joules_monitor_result(monitor, &result) == JOULES_ERROR_FORKED;
    joules_monitor_close(monitor);
    return harmless;
}

static void *make_windows(void *monitor)
{
    for (int i = 0; i < WINDOWS_PER_THREAD; i++) {
        joules_window *window;
        if (joules_window_begin(monitor, "step", &window) != JOULES_OK)
            break;
        joules_window_add_work(window, "tokens", 2);
        joules_window_free(window);
    }
    return NULL;
}

static void threads_and_forks_lose_no_window(void **state)
{
    (void)state;
    joules_monitor *monitor = open_on(TWO_GPUS, true, tree_path("run", "."));
    joules_window *outer;
    assert_ok(joules_window_begin(monitor, "outer", &outer));
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, make_windows, monitor), 0);
        if (i % 4)
            continue;
        pid_t child = fork();
        if (child == 0)
            _exit(child_finds_the_monitor_harmless(monitor, outer) ? 0 : 1);
        int status;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(status, 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_ok(joules_window_end(outer));
    assert_ok(joules_monitor_stop(monitor));
    expect_mean_power(outer, true, 400, 0.01);
    expect_in_summary(monitor, "\"count\": 192000");
    expect_in_summary(monitor, "\"tokens\": 384000");
    joules_window_free(outer);
    joules_monitor_close(monitor);
}

static void a_hundred_thousand_names_are_all_kept(void **state)
{
    (void)state;
    joules_monitor *monitor = open_on("gpu H100 load_w 0:100", true, NULL);
    for (int i = 0; i < 100000; i++) {
        char name[16];
        snprintf(name, sizeof name, "w%d", i);
        assert_ok(joules_monitor_begin(monitor, name, NULL, 0));
        assert_ok(joules_monitor_end(monitor, name));
    }
    expect_in_summary(monitor, "\"w99999\"");
    joules_monitor_close(monitor);
}

static void many_busy_names_share_one_limit(void **state)
{
    (void)state;
    joules_monitor *monitor = open_on("gpu H100 load_w 0:100", true, NULL);
    /* No name comes near its own limit. */
    for (int i = 0; i < 120000; i++) {
        char name[16];
        snprintf(name, sizeof name, "w%d", i % 100);
        joules_window *window;
        assert_ok(joules_window_begin(monitor, name, &window));
        joules_window_free(window);
    }
    if (joules_monitor_elapsed_s(monitor) < 4)
        expect_in_summary(monitor, "windows_binned");
    expect_in_summary(monitor, "\"count\": 1200,");
    joules_monitor_close(monitor);
}

static void *mark_until_both_gpus_come(void *monitor)
{
    while (joules_monitor_gpu_count(monitor) < 2 && joules_monitor_elapsed_s(monitor) < 30) {
        joules_monitor_begin(monitor, "waiting", (const int[]){0}, 1);
        joules_monitor_end(monitor, "waiting");
        pause_ms(1);
    }
    return NULL;
}

static void late_gpus_come_while_other_threads_mark(void **state)
{
    (void)state;
    setenv("JOULES_DRIVER_TIMEOUT_S", "0.2", 1);
    joules_monitor *monitor = open_on("rule nvmlInit_v2 -inf inf 1 0 " TWO_GPUS, true, NULL);
    unsetenv("JOULES_DRIVER_TIMEOUT_S");
    const char *placeholder = joules_monitor_channel_id(monitor, 0);
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, mark_until_both_gpus_come, monitor);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    assert_string_equal(placeholder, "nvidia");
    assert_string_equal(joules_monitor_channel_id(monitor, 1), "nvidia:1");

    joules_window *window;
    assert_ok(joules_window_begin(monitor, "step", &window));
    pause_ms(600);
    assert_ok(joules_window_end(window));
    expect_mean_power(window, true, 400, 0.02);
    joules_window_free(window);
    joules_monitor_close(monitor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TREE_TEST(windows_cover_all_gpus_or_some),
        TREE_TEST(misuse_is_a_clear_error),
        TREE_TEST(signals_stay_the_programs),
        TREE_TEST(edges_alone_need_no_thread),
        TREE_TEST(edges_alone_still_catch_a_stuck_counter),
        TREE_TEST(late_gpus_come_while_other_threads_mark),
        TREE_TEST(threads_and_forks_lose_no_window),
        TREE_TEST(many_busy_names_share_one_limit),
        TREE_TEST(a_hundred_thousand_names_are_all_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
