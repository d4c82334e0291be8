#include "base/clock.h"
#include "sensors/graphcore/attributes.h"
#include "sensors/subprocess.h"
#include "sensors/sysfs.h"
#include "unit/check.h"
#include "unit/sysfs_tree.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define STAND_IN TESTS_SOURCE_DIR "/fakes/graphcore/gc-inventory"
#define IPU(id, target, type, serial, index, power, board_power)                                   \
    "Device:\n  id: " #id "\n  target: " target "\n  average die temp: 33.5 C\n"                   \
    "  board ipu index: " #index "\n  board serial number: " serial "\n  board type: " type "\n"   \
    "  clock: 1330MHz\n  ipu power: " power "\n  ipu utilisation: 21.25%\n"                        \
    "  ipu utilisation (session): 1.00%\n  total board power: " board_power "\n"

extern const struct source graphcore_source;

/* clang-format off */
static const char machine[] =
    IPU(0, "Fabric", "M2000", "0024.0002.82", 3, "50.5 W", "N/A")
    IPU(1, "Fabric", "M2000", "0024.0002.82", 2, "N/A", "113.7 W")
    IPU(2, "Fabric", "M2000", "0024.0001.82", 1, "40W", "99 W")
    IPU(3, "PCIe", "C600", "0063.0063.82", 0, "N/A", "120.0 W")
    "Device:\n  id: 4\n  target: Multi\n";
/* clang-format on */

static void a_board_counts_once_and_holds_its_ipus(void **state)
{
    (void)state;
    tree_add_gc_inventory(machine);
    const struct discovery *found = tree_open(&graphcore_source);
    assert_int_equal(found->sensors.count, 6);
    assert_int_equal(found->visible.count, 4);
    assert_near(tree_read("graphcore:0:board", POWER_W), 113.7, 1e-9);
    assert_near(tree_read("graphcore:0", POWER_W), 50.5, 0);
    assert_near(tree_read("graphcore:2", POWER_W), 40, 0);
    assert_near(tree_read("graphcore:3", POWER_W), 120, 0);
    assert_near(tree_read("graphcore:3", CLOCK_MHZ), 1330, 0);
    assert_near(tree_read("graphcore:3", TEMPERATURE_C), 33.5, 0);
    assert_near(tree_read("graphcore:3", UTILISATION_PERCENT), 21.25, 0);
    tree_expect_gap("graphcore:1", POWER_W, "GCDA_MONITOR=1");

    const struct channel *board = &tree_sensor("graphcore:0:board")->channel;
    assert_string_equal(tree_sensor("graphcore:1")->channel.parent_uid, board->uid);
    assert_true(board->remote && !board->shared);
    assert_true(tree_sensor("graphcore:2:board")->channel.shared);
    assert_false(tree_sensor("graphcore:3")->channel.remote);
}

static void output_cut_anywhere_gives_no_wrong_power(void **state)
{
    (void)state;
    static const char whole[] = IPU(0, "PCIe", "C600", "0063", 0, "N/A", "250.1 W");
    struct ipus ipus = {0};
    for (size_t length = 0; length < strlen(whole); length++) {
        char *start = strndup(whole, length);
        graphcore_parse(start, &ipus);
        assert_true(ipus.list.count == 0 || isnan(ipus.list.items[0].board_power_w));
        free(start);
    }
    graphcore_parse(whole, &ipus);
    assert_near(ipus.list.items[0].board_power_w, 250.1, 1e-9);
    free(ipus.list.items);
}

static void a_failure_is_quoted(void **state)
{
    (void)state;
    tree_add_gc_inventory(machine);
    tree_open(&graphcore_source);
    tree_write("ipu", "failure", "no active partition\nmore\n");
    sleep_until_ns(monotonic_ns() + 300 * NS_PER_MS); /* past the age at which output is reused */
    tree_expect_gap("graphcore:0", POWER_W, "failed: no active partition");
    assert_non_null(strstr(tree_open(&graphcore_source)->reason.message, "no active partition"));
}

static bool run(const char *program, double timeout_s, struct subprocess_result *capture)
{
    return subprocess_run(program, (const char *[]){program, NULL}, NULL, timeout_s, capture);
}

static volatile sig_atomic_t child_signals;

static void count_signal(int number)
{
    (void)number;
    child_signals++;
}

static void the_host_program_notices_nothing(void **state)
{
    (void)state;
    tree_write("bin", "show", "#!/bin/sh\ncd /proc/$$/fd && echo *\n");
    const char *program = tree_path("bin", "show");
    assert_int_equal(chmod(program, 0755), 0);
    assert_int_equal(dup2(STDERR_FILENO, 77), 77);
    void (*const handlers[])(int) = {count_signal, SIG_IGN, SIG_DFL};
    for (size_t i = 0; i < COUNT_OF(handlers); i++) {
        struct subprocess_result capture;
        signal(SIGCHLD, handlers[i]);
        assert_true(run(program, 60, &capture));
        assert_non_null(strstr(text_string(&capture.output), "0 1 "));
        assert_null(strstr(text_string(&capture.output), " 77"));
        assert_ptr_equal(signal(SIGCHLD, SIG_DFL), handlers[i]);
        text_free(&capture.output);
    }
    close(77);
    assert_int_equal(child_signals, 0);
    assert_int_equal(waitpid(-1, NULL, WNOHANG | __WALL), -1);
    assert_int_equal(errno, ECHILD);
}

static bool is_running(long pid)
{
    char folder[32];
    char status[256];
    snprintf(folder, sizeof folder, "/proc/%ld", pid);
    return sysfs_read_text(folder, "stat", status, sizeof status) && !strstr(status, ") Z ");
}

static void pause_within(int64_t deadline_ns)
{
    assert_true(monotonic_ns() < deadline_ns);
    sleep_until_ns(monotonic_ns() + 5 * NS_PER_MS);
}

/* The stand-in, and the child that it waits for. */
static void await_hung_processes(long *pids)
{
    int64_t deadline_ns = monotonic_ns() + 30 * NS_PER_S;
    char text[64];
    while (!sysfs_read_text(tree_path("ipu", ""), "hung", text, sizeof text))
        pause_within(deadline_ns);
    char *rest;
    pids[0] = strtol(text, &rest, 10);
    pids[1] = strtol(rest, NULL, 10);
}

static void the_program_dies_with_its_caller(void **state)
{
    (void)state;
    tree_add_gc_inventory(machine);
    tree_write("ipu", "hang", "%s", "");
    pid_t caller = fork();
    if (caller == 0)
        _exit(run(STAND_IN, 100, &(struct subprocess_result){0}));
    long pids[2];
    await_hung_processes(pids);
    assert_true(is_running(pids[0]) && is_running(pids[1]));
    kill(caller, SIGKILL);
    waitpid(caller, NULL, 0);
    int64_t deadline_ns = monotonic_ns() + 30 * NS_PER_S;
    while (is_running(pids[0]) || is_running(pids[1]))
        pause_within(deadline_ns);
}

static void a_program_that_hangs_or_floods_is_stopped(void **state)
{
    (void)state;
    struct subprocess_result capture;
    tree_add_gc_inventory(machine);
    tree_write("ipu", "hang", "%s", "");
    assert_false(run(STAND_IN, 0.2, &capture));
    assert_non_null(strstr(capture.failure.message, "did not answer"));
    assert_false(run("/nonexistent/program", 60, &capture));
    assert_non_null(strstr(capture.failure.message, "could not be started"));
    assert_false(run("/usr/bin/yes", 60, &capture));
    assert_in_range(capture.output.length, 1, 5 * 1024 * 1024);
    text_free(&capture.output);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TREE_TEST(a_board_counts_once_and_holds_its_ipus),
        TREE_TEST(output_cut_anywhere_gives_no_wrong_power),
        TREE_TEST(a_failure_is_quoted),
        TREE_TEST(the_host_program_notices_nothing),
        TREE_TEST(the_program_dies_with_its_caller),
        TREE_TEST(a_program_that_hangs_or_floods_is_stopped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
