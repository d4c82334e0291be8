/* Recordings of simulated runs: written, cut, damaged and read back. */
#include "unit/check.h"
#include "unit/simulation.h"
#include "unit/sysfs_tree.h"

#include "formats/recording/replay.h"
#include "formats/recording/writer.h"
#include "render/json/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct load busy = {113.7, 507.3, 0.83, 0.41, -5, 1e7};

static struct text json_of(struct summary summary)
{
    struct text json = {0};
    render_json(&summary, &json);
    summary_free(&summary);
    return json;
}

/* Returns the recording, and gives the live summary. */
static struct text record(struct simulation simulation, double length_s, struct summary *live)
{
    struct record_writer *writer = calloc(1, sizeof *writer);
    assert_non_null(writer);
    simulation.copy = record_writer_sink(writer);
    simulation_start(&simulation);
    for (int i = 0; simulation.windows && i < (int)length_s; i++) {
        struct mark mark = {MARK_BEGIN, "a b=c%20\n\xff", .begin_ns = simulated_ns(i + 0.1234567),
                            .end_ns = simulated_ns(i + 0.7), .work = {1, {{"to kens", 1.0 / 3}}}};
        simulation_mark(&simulation, mark);
        simulation_run_to(&simulation, i + 0.7);
        mark.type = MARK_END;
        simulation_mark(&simulation, mark);
    }
    simulation_stop(&simulation, length_s);
    *live = simulation_summary(&simulation);
    simulation_free(&simulation);
    struct text text = writer->text;
    free(writer);
    return text;
}

static bool replay(const char *bytes, size_t length, struct summary *summary, struct error *error)
{
    tree_write_bytes("run", "a.joules", bytes, length);
    const char *path = tree_path("run", "a.joules");
    struct analysis *analysis = analysis_new(&(struct analysis_options){0});
    summary_init(summary);
    bool replayed = replay_recordings(&path, 1, analysis_sink(analysis), error);
    analysis_finish(analysis);
    assert_true(!replayed || analysis_summarise(analysis, 0, summary));
    analysis_free(analysis);
    return replayed;
}

static void replay_gives_the_live_figures(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < 20; seed++) {
        struct faults faults = {.reset_at_s = seed % 3 ? 0 : 4,
                                .wild_at_s = 2,
                                .blackout_from_s = seed % 4 ? 0 : 6,
                                .blackout_until_s = 9};
        struct summary summary;
        struct text text = record(
            (struct simulation){seed % 5, busy, faults, seed % 2, 3, .seed = seed}, 25, &summary);
        struct text live = json_of(summary);
        assert_true(replay(text.bytes, text.length, &summary, &(struct error){""}));
        struct text replayed = json_of(summary);
        assert_string_equal(text_string(&replayed), text_string(&live));
        text_free(&text);
        text_free(&live);
        text_free(&replayed);
    }
}

static void a_cut_at_any_byte_loses_only_the_tail(void **state)
{
    (void)state;
    struct summary summary;
    struct text text =
        record((struct simulation){H100, steady(250.1), .windows = true}, 3, &summary);
    summary_free(&summary);
    size_t header_bytes = (size_t)(strstr(text.bytes, "\nchannel") - text.bytes) + 1;
    double longest_s = 0;
    for (size_t length = 0; length < text.length; length++) {
        assert_int_equal(replay(text.bytes, length, &summary, &(struct error){""}),
                         length >= header_bytes);
        if (length >= header_bytes) {
            assert_true(!summary.complete && notes_have_named(&summary.notes, "cut_short"));
            assert_true(summary.total.duration_s >= longest_s);
            longest_s = summary.total.duration_s;
            if (longest_s > 0)
                assert_near(summary.total.mean_power_w, 250.1, 0.01);
        }
        summary_free(&summary);
    }
    assert_true(longest_s >= 3);
    text_free(&text);
}

/* A crash can leave a block of zeros in a file on a network file system. */
static void a_hole_is_reported_and_the_rest_is_read(void **state)
{
    (void)state;
    struct summary summary;
    struct text text = record((struct simulation){A100, .load = busy}, 100, &summary);
    summary_free(&summary);
    memset(text.bytes + text.length / 2, 0, 1024);
    assert_true(replay(text.bytes, text.length, &summary, &(struct error){""}));
    assert_true(!summary.complete && notes_have_named(&summary.notes, "damaged"));
    assert_near(summary.total.duration_s, 100, 1e-9);
    assert_near(summary.total.energy_j, true_energy_j(&busy, 0, 100), 150);
    summary_free(&summary);
    text_free(&text);
}

static void a_later_format_is_refused(void **state)
{
    (void)state;
    static const char later[] = "joules-recording 2\norigin host=a\n";
    struct summary summary;
    struct error error;
    assert_false(replay(later, strlen(later), &summary, &error));
    assert_non_null(strstr(error.message, "upgrade"));
}

static void a_day_of_eight_gpus_fits_in_200_mb(void **state)
{
    (void)state;
    const double length_s = 600;
    struct summary summary;
    struct text text = record((struct simulation){H100, busy, .noise_w = 5}, length_s, &summary);
    assert_true((double)text.length / length_s * 86400 * 8 < 200e6);
    summary_free(&summary);
    text_free(&text);

    /* Windows add instant power. */
    text =
        record((struct simulation){H100, busy, .windows = true, .noise_w = 5}, length_s, &summary);
    assert_true((double)text.length / length_s * 86400 * 8 < 350e6);
    summary_free(&summary);
    text_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TREE_TEST(replay_gives_the_live_figures),
        TREE_TEST(a_cut_at_any_byte_loses_only_the_tail),
        TREE_TEST(a_hole_is_reported_and_the_rest_is_read),
        TREE_TEST(a_later_format_is_refused),
        TREE_TEST(a_day_of_eight_gpus_fits_in_200_mb),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
