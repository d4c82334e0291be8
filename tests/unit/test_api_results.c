/* joules.h: loading recordings and logs, and walking a result. */
#include "unit/check.h"
#include "unit/sysfs_tree.h"

#include "joules.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* Two simulated ranks, on GPUs that drew 300 W and 100 W, with a window of 500 tokens each. */
#define RANKS TESTS_SOURCE_DIR "/compat/0.1"

static joules_result *load(const char *path, const joules_options *options)
{
    joules_result *result;
    if (joules_result_load(path, options, &result) != JOULES_OK)
        fail_msg("%s", joules_error_message());
    return result;
}

static void expect_refusal(const char *path, const joules_options *options, const char *words)
{
    joules_result *result;
    assert_int_equal(joules_result_load(path, options, &result), JOULES_ERROR_OPEN);
    assert_null(result);
    if (!strstr(joules_error_message(), words))
        fail_msg("no \"%s\" in: %s", words, joules_error_message());
}

/* SIZE_MAX if there is none. */
static size_t find_note(const joules_result *result, const char *code)
{
    for (size_t i = 0; i < joules_result_note_count(result); i++)
        if (strcmp(joules_result_note_code(result, i), code) == 0)
            return i;
    return SIZE_MAX;
}

/* For 10 s, two GPUs draw 300 W and 100 W, and the second has half the clock. */
static void write_log(const char *name, const char *header)
{
    struct text log = {0};
    text_add(&log, header);
    for (int second = 0; second <= 10; second++)
        text_printf(&log, "%d, 0, 300 W, 1800\n%d, 1, 100 W, 900\n", 1700000000 + second,
                    1700000000 + second);
    tree_write_bytes("logs", name, log.bytes, log.length);
    text_free(&log);
}

static void a_folder_of_ranks_can_be_walked(void **state)
{
    (void)state;
    joules_result *result = load(RANKS, NULL);
    assert_true(joules_result_is_final(result) && joules_result_is_complete(result));
    assert_string_equal(joules_result_text(result, "scope"), "accelerators");
    assert_near(joules_result_number(result, "exit_code"), 0, 0);
    assert_near(joules_result_number(result, "energy_by_kind_j.gpu"),
                joules_result_energy_j(result), 1e-9);

    assert_int_equal(joules_result_channel_count(result), 2);
    assert_int_equal(joules_result_window_count(result), 1);
    for (size_t i = 0; i < 2; i++) {
        assert_string_equal(joules_result_channel_text(result, i, "id"),
                            i ? "nvidia:1" : "nvidia:0");
        assert_string_equal(joules_result_channel_text(result, i, "host"), "node1");
        assert_near(joules_result_channel_number(result, i, "in_total"), 1, 0);
        assert_near(joules_result_channel_number(result, i, "temperature_c"), 55, 1e-9);
        assert_near(joules_result_channel_number(result, i, "throttle.sw_power_cap"), 0, 0);
        assert_near(joules_result_window_channel_number(result, 0, i, "mean_power_w"),
                    i ? 100 : 300, 0.5);
    }
    assert_string_equal(joules_result_window_text(result, 0, "name"), "a step");
    assert_near(joules_result_window_number(result, 0, "count"), 2, 0);
    assert_string_equal(joules_result_window_unit(result, 0, 0), "tokens");
    assert_near(joules_result_window_number(result, 0, "work.tokens"), 1000, 0);
    assert_near(joules_result_window_number(result, 0, "joules_per.tokens"),
                0.4 * joules_result_window_number(result, 0, "duration_s"), 1e-3);
    joules_result_free(result);
}

static void what_is_not_there_is_nan_or_null(void **state)
{
    (void)state;
    joules_result *loaded = load(RANKS, NULL);
    static const char *const keys[] = {NULL,   "",      "energy",      "cost",   "signal",
                                       "work", "work.", "work.images", "count.x"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        assert_true(isnan(joules_result_number(loaded, keys[i])));
        assert_true(isnan(joules_result_window_number(loaded, 0, keys[i])));
        assert_null(joules_result_channel_text(loaded, 0, keys[i]));
    }
    assert_true(isnan(joules_result_channel_number(loaded, 0, "id")));
    assert_null(joules_result_text(loaded, "energy_j"));
    const joules_result *const results[] = {loaded, NULL};
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        const joules_result *result = results[i];
        size_t notes = joules_result_note_count(result);
        assert_true(isnan(joules_result_channel_number(result, 2, "energy_j")));
        assert_true(isnan(joules_result_window_channel_number(result, 0, 2, "energy_j")));
        assert_true(isnan(joules_result_window_channel_number(result, 1, 0, "energy_j")));
        assert_null(joules_result_window_text(result, 1, "name"));
        assert_null(joules_result_window_unit(result, 0, 1));
        assert_true(!joules_result_note_code(result, notes) &&
                    !joules_result_note_text(result, notes));
        assert_int_equal(joules_result_note_channel(result, notes), -1);
    }
    joules_result_free(loaded);
}

static void expect_words(char *string, const char *words, bool is_there)
{
    assert_non_null(string);
    assert_int_equal(strstr(string, words) != NULL, is_there);
    joules_string_free(string);
}

static void the_json_comes_in_pieces(void **state)
{
    (void)state;
    joules_result *result = load(RANKS, NULL);
    expect_words(joules_result_run_json(result), "\"windows\": []", true);
    expect_words(joules_result_windows_json(result, 0, SIZE_MAX, false), "[{\"name\": \"a step\"",
                 true);
    expect_words(joules_result_windows_json(result, 0, 1, false), "nvidia:1", false);
    expect_words(joules_result_windows_json(result, 0, 1, true), "nvidia:1", true);
    expect_words(joules_result_windows_json(result, 1, SIZE_MAX, true), "[]", true);
    assert_true(!joules_result_run_json(NULL) && !joules_result_windows_json(NULL, 0, 1, true));
    assert_true(joules_result_window_is_complete(result, 0));
    assert_false(joules_result_window_is_complete(result, 1));
    joules_result_free(result);
}

/* A steady 100 W cannot be read from 5 s to 85 s, which the counter then bridges for the run. */
static void a_name_has_its_own_gaps_and_any_number_of_units(void **state)
{
    (void)state;
    struct text run = {0};
    text_add(&run, "joules-recording 1\norigin host=a\nchannel 0 id=nvidia:0 uid=a kind=gpu "
                   "quantities=5 counter_period_s=0.1 max_step_s=3\nclock 0\nstart 0\n");
    for (int second = 0; second <= 100; second++) {
        text_printf(&run, second > 5 && second < 85 ? "%d 0 p? e?\n" : "%d 0 p100 e%d\n",
                    second ? 1000000 : 0, 1000 + 100 * second);
        for (int i = 0; second == 3 && i < 100; i++)
            text_printf(&run, "end before 1 1000000000 2000000000 u%d=%d\n", i, i + 1);
        text_add(&run, second == 20 ? "end across 1 4000000000 16000000000\n" : "");
    }
    text_add(&run, "stop 100000000000 0 0\n");
    tree_write_bytes("runs", "a.joules", run.bytes, run.length);
    text_free(&run);
    joules_result *result = load(tree_path("runs", "a.joules"), NULL);
    assert_true(joules_result_is_complete(result) && joules_result_window_is_complete(result, 0));
    assert_false(joules_result_window_is_complete(result, 1));
    for (int i = 0; i < 100; i++)
        assert_near(joules_result_window_number(result, 0, label_printf("joules_per.u%d", i).text),
                    200.0 / (i + 1), 1e-6);
    assert_true(isnan(joules_result_window_number(result, 0, "work.u100")));
    joules_result_free(result);
}

static void a_log_has_notes_on_the_run_and_its_channels(void **state)
{
    (void)state;
    write_log("smi.csv", "timestamp, index, power.draw [W], clocks.sm [MHz]\n");
    joules_result *result = load(tree_path("logs", "smi.csv"), NULL);
    assert_near(joules_result_energy_j(result), 4000, 1e-6);
    size_t outlier = find_note(result, "slow_devices");
    assert_non_null(strstr(joules_result_note_text(result, outlier), "900 MHz against 1800 MHz"));
    assert_int_equal(joules_result_note_channel(result, outlier), -1);
    joules_result_free(result);

    tree_write("logs", "gap.joules",
               "joules-recording 1\norigin\nchannel 0 uid=a kind=gpu\n"
               "channel 1 uid=b kind=gpu\nnote 1 from_later a%%20text\nstart 0\nstop 5 0 0\n");
    result = load(tree_path("logs", "gap.joules"), NULL);
    assert_string_equal(joules_result_note_text(result, find_note(result, "from_later")), "a text");
    assert_int_equal(joules_result_note_channel(result, find_note(result, "from_later")), 1);
    joules_result_free(result);
}

static void report_options_say_how_to_read(void **state)
{
    (void)state;
    joules_options *options;
    assert_int_equal(joules_options_new(&options), JOULES_OK);
    write_log("bare.csv", "");
    tree_write("other", "windows.csv", "name,start,end\nmiddle,1700000004,1700000006\n");
    char *columns = strdup("timestamp,index,power.draw,-");
    assert_int_equal(joules_options_set_report_option(options, "columns", columns), JOULES_OK);
    free(columns);
    assert_int_equal(
        joules_options_set_report_option(options, "windows", tree_path("other", "windows.csv")),
        JOULES_OK);
    static const char *const wrong[][2] = {
        {"colums", "a"}, {"log-gpus", "0"}, {"columns", NULL}, {"add-logs", "no"}, {NULL, NULL}};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_int_equal(joules_options_set_report_option(options, wrong[i][0], wrong[i][1]),
                         JOULES_ERROR_ARGUMENT);
    joules_result *result = load(tree_path("logs", "bare.csv"), options);
    assert_near(joules_result_window_number(result, 0, "energy_j"), 800, 1e-6);
    joules_result_free(result);

    expect_refusal(RANKS, options, "not for recordings");
    write_log("copy.csv", "");
    expect_refusal(tree_path("logs", ""), options, "separate logs");
    assert_int_equal(joules_options_set_report_option(options, "add-logs", NULL), JOULES_OK);
    expect_refusal(tree_path("logs", ""), options, "would count twice");
    expect_refusal(tree_path("logs", "none.csv"), NULL, "No such file");
    joules_options_free(options);
}

static void a_loaded_run_takes_work_and_an_idle_draw(void **state)
{
    (void)state;
    joules_options *options;
    assert_int_equal(joules_options_new(&options), JOULES_OK);
    write_log("log.csv", "timestamp, index, power.draw [W], clocks.sm [MHz]\n");
    assert_int_equal(joules_options_set_scope(options, "accelerators"), JOULES_OK);
    assert_int_equal(joules_options_set_idle_power_w(options, 100), JOULES_OK);
    assert_int_equal(joules_options_set_report_option(options, "work", "tokens=500"), JOULES_OK);
    /* What is refused changes nothing. */
    static const char *const wrong[][2] = {
        {"scope", "gpu"}, {"idle-power", "-1"}, {"work", "tokens=1"}, {"work", "flop"}};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_int_equal(joules_options_set_report_option(options, wrong[i][0], wrong[i][1]),
                         JOULES_ERROR_ARGUMENT);
    assert_int_equal(joules_options_set_idle_power_w(options, NAN), JOULES_ERROR_ARGUMENT);
    joules_result *result = load(tree_path("logs", "log.csv"), options);
    assert_near(joules_result_number(result, "above_idle_j"), 3000, 1e-6);
    assert_near(joules_result_joules_per(result, "tokens"), 8, 1e-6);
    assert_near(joules_result_per_second(result, "tokens"), 50, 1e-6);
    joules_result_free(result);
    joules_options_free(options);
}

static void do_nothing(int number)
{
    (void)number;
}

/* A recording in parts, with signals before each that do not restart the reader's call. */
static void write_slowly_with_signals(int fd, pid_t reader)
{
    static const char *const parts[] = {"joules-recording 1\norigin\n",
                                        "channel 0 uid=a kind=gpu\n", "start 0\nstop 5 0 0\n"};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        for (int signals = 0; signals < 5; signals++) {
            usleep(2000);
            kill(reader, SIGUSR1);
        }
        if (write(fd, parts[i], strlen(parts[i])) < 0)
            _exit(1);
    }
    _exit(0);
}

static void a_pipe_is_read_through_the_programs_signals(void **state)
{
    (void)state;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pid_t writer = fork();
    if (writer == 0)
        write_slowly_with_signals(ends[1], getppid());
    close(ends[1]);
    joules_result *result = load(label_printf("/proc/self/fd/%d", ends[0]).text, NULL);
    assert_int_equal(joules_result_channel_count(result), 1);
    joules_result_free(result);
    close(ends[0]);
    assert_int_equal(waitpid(writer, NULL, 0), writer);
}

static void details_are_kept_on_request(void **state)
{
    (void)state;
    const joules_power_point *points;
    joules_result *result = load(RANKS, NULL);
    assert_int_equal(joules_result_power_curve(result, 0, &points), 0);
    assert_null(joules_result_windows_csv(result));
    joules_result_free(result);

    joules_options *options;
    assert_int_equal(joules_options_new(&options), JOULES_OK);
    assert_int_equal(joules_options_set_keep_details(options, true), JOULES_OK);
    assert_int_equal(joules_options_set_report_option(options, "last", NULL), JOULES_OK);
    result = load(RANKS, options);
    joules_options_free(options);
    const double true_w[] = {300, 100};
    for (size_t channel = 0; channel < 2; channel++) {
        size_t count = joules_result_power_curve(result, channel, &points);
        double energy_j = 0;
        for (size_t i = 0; i < count; i++)
            energy_j += points[i].power_w * points[i].duration_s;
        double duration_s = points[count - 1].unix_s - points[0].unix_s;
        assert_near(energy_j / duration_s, true_w[channel], 0.02 * true_w[channel]);
    }
    assert_int_equal(joules_result_power_curve(result, 99, &points), 0);
    assert_null(points);
    assert_non_null(strstr(joules_result_windows_csv(result), ",\"tokens\",500,"));
    joules_result_free(result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_folder_of_ranks_can_be_walked),
        cmocka_unit_test(what_is_not_there_is_nan_or_null),
        cmocka_unit_test(the_json_comes_in_pieces),
        cmocka_unit_test(details_are_kept_on_request),
        TREE_TEST(a_name_has_its_own_gaps_and_any_number_of_units),
        TREE_TEST(a_log_has_notes_on_the_run_and_its_channels),
        TREE_TEST(report_options_say_how_to_read),
        TREE_TEST(a_loaded_run_takes_work_and_an_idle_draw),
        cmocka_unit_test(a_pipe_is_read_through_the_programs_signals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
