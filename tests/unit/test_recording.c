/* Recordings of simulated runs: written, cut, damaged and read back. */
#include "unit/check.h"
#include "unit/event_list.h"
#include "unit/simulation.h"
#include "unit/sysfs_tree.h"

#include "base/clock.h"
#include "formats/jobs/replay.h"
#include "formats/recording/reader.h"
#include "formats/recording/writer.h"
#include "render/json/json.h"

#include <ctype.h>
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
    bool replayed =
        replay_runs(&path, 1, &(struct replay_options){0}, analysis_sink(analysis), error);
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

static void assert_noticed(const struct text *text, size_t at, size_t removed, const char *put)
{
    struct text changed = {0};
    text_printf(&changed, "%.*s%s%s", (int)at, text->bytes, put, text->bytes + at + removed);
    struct summary summary;
    assert_true(replay(changed.bytes, changed.length, &summary, &(struct error){""}));
    assert_true(!summary.complete && notes_have(&summary.notes, NOTE_DAMAGED));
    summary_free(&summary);
    text_free(&changed);
}

static void no_change_to_the_readings_goes_unseen(void **state)
{
    (void)state;
    struct summary summary;
    struct text text = record((struct simulation){H100, busy, .interval_s = 1}, 12, &summary);
    assert_true(summary.complete);
    summary_free(&summary);
    for (char *line = text.bytes; *line; line = strchr(line, '\n') + 1) {
        if (!isdigit(*line) && strncmp(line, "clock", strlen("clock")) != 0)
            continue;
        size_t at = (size_t)(line - text.bytes);
        size_t length = strcspn(line, "\n") + 1;
        assert_noticed(&text, at, length, "");
        assert_noticed(&text, at, 0, "5 0p1\n");
        for (size_t i = 0; i < length; i++) {
            assert_noticed(&text, at + i, 1, line[i] == '7' ? "8" : "7");
            assert_noticed(&text, at + i, 1, "");
        }
    }
    text_free(&text);
}

static struct record_reader *open_reader(const char *recording)
{
    tree_write_bytes("run", "a.joules", recording, strlen(recording));
    struct record_reader *reader =
        record_reader_open(tree_path("run", "a.joules"), &(struct error){""});
    assert_non_null(reader);
    return reader;
}

static void assert_next_sample(struct record_reader *reader, int channel_index,
                               struct sample expected)
{
    do
        assert_true(record_reader_next(reader));
    while (reader->event.type != EVENT_SAMPLE);
    assert_int_equal(reader->event.channel_index, channel_index);
    assert_int_equal(reader->event.sample->time_ns, expected.time_ns);
    assert_int_equal(reader->event.sample->present, expected.present);
    FOR_EACH_QUANTITY (quantity, expected.present) {
        double value = reader->event.sample->values[quantity];
        assert_true(isnan(value) ? isnan(expected.values[quantity])
                                 : value == expected.values[quantity]);
    }
}

static void format_2_is_read_as_the_manual_says(void **state)
{
    (void)state;
    struct record_reader *reader =
        open_reader("joules-recording 2\norigin\nchannel 0\nchannel 1\nclock 1\n"
                    "0p300100e5000001c1410\n2p?\n3 0p-100ec15z=1e3;y?x-2w\n4p=2.5e12;e7\n"
                    "clock 20\n0p5\n");
    const unsigned all = BIT(POWER_W) | BIT(COUNTER_J) | BIT(CLOCK_MHZ);
    assert_next_sample(reader, 0, (struct sample){1000, all, 0, {300.1, 0, 5.000001, 1410}});
    assert_next_sample(reader, 1, (struct sample){3000, BIT(POWER_W), 0, {NAN}});
    assert_next_sample(reader, 0, (struct sample){6000, all, 0, {300, 0, 5.000001, 1425}});
    assert_next_sample(reader, 1,
                       (struct sample){10000, all & ~BIT(CLOCK_MHZ), 0, {2.5e12, 0, 7e-6}});
    assert_next_sample(reader, 0, (struct sample){20000, BIT(POWER_W), 0, {0.005}});
    assert_int_equal(reader->damaged_lines, 0);
    assert_int_equal(reader->unknown_lines, 1);
    record_reader_close(reader);
}

/* Of one of three channels, and now and then earlier than the one before. */
static struct sample odd_sample(int number, uint64_t *seed, int *channel_index)
{
    static const double values[] = {0,   0.001,   -0.001,       300.125,       1.0 / 3, 1410, 55.5,
                                    NAN, 3.69e12, 4.4e9 + 0.01, 9.87654321e10, -1e300,  1e300};
    *channel_index = (int)(3 * next_random(seed));
    struct sample sample = {.time_ns = 10 * NS_PER_MS * (number + (int)(3 * next_random(seed)))};
    FOR_EACH_QUANTITY (quantity, ALL_QUANTITIES)
        if (next_random(seed) < 0.5)
            sample_set(&sample, quantity,
                       values[(int)(1000 * next_random(seed)) % COUNT_OF(values)]);
    return sample;
}

static void any_value_comes_back_exactly_after_any_other(void **state)
{
    (void)state;
    const int sample_count = 3000;
    struct record_writer *writer = calloc(1, sizeof *writer);
    assert_non_null(writer);
    struct sink sink = record_writer_sink(writer);
    emit_origin(sink, &(struct origin){.rank = -1});
    int index;
    for (index = 0; index < 3; index++)
        emit_channel(sink, index, &(struct channel){0});
    uint64_t seed = 1;
    for (int i = 0; i < sample_count; i++) {
        struct sample sample = odd_sample(i, &seed, &index);
        emit_sample(sink, index, &sample);
    }
    struct record_reader *reader = open_reader(text_string(&writer->text));
    seed = 1;
    for (int i = 0; i < sample_count; i++) {
        struct sample sample = odd_sample(i, &seed, &index);
        assert_next_sample(reader, index, sample);
    }
    assert_int_equal(reader->damaged_lines, 0);
    record_reader_close(reader);
    text_free(&writer->text);
    free(writer);
}

static void a_later_format_is_refused(void **state)
{
    (void)state;
    static const char later[] = "joules-recording 3\norigin host=a\n";
    struct summary summary;
    struct error error;
    assert_false(replay(later, strlen(later), &summary, &error));
    assert_non_null(strstr(error.message, "upgrade"));
}

/*
 * 300 W for 2 s, with `channel` and `line` among its lines and `values` in a reading. With a
 * `channel`, its GPU also has a quantity that is unknown.
 */
static struct summary replay_with(const char *channel, const char *line, const char *values)
{
    struct text text = {0};
    text_printf(&text,
                "joules-recording 1\norigin host=a user=b\n"
                "channel 0 id=gpu uid=a kind=gpu quantities=%d max_step_s=1.5 fans=2\n%s"
                "clock 0\nstart 0\n0 0 p300\n%s1000000 0 %s\n1000000 0 p\nstop 2000000000 0 0\n",
                *channel ? 65537 : 1, channel, line, values);
    struct summary summary;
    assert_true(replay(text.bytes, text.length, &summary, &(struct error){""}));
    text_free(&text);
    return summary;
}

static void what_a_later_release_adds_is_skipped_and_noted(void **state)
{
    (void)state;
    static const char *const additions[][3] = {
        {"", "", "p"},         {"", "fan_curve 0 a=1 b\n", "p"},
        {"", "user a\n", "p"}, {"", "", "p z4.5"},
        {"", "", "p z y?"},    {"\n", "0 0 z4\n", "p"}};
    for (size_t i = 0; i < COUNT_OF(additions); i++) {
        struct summary summary = replay_with(additions[i][0], additions[i][1], additions[i][2]);
        assert_near(summary.total.energy_j, 600, 1e-6);
        assert_true(summary.complete);
        assert_int_equal(summary.notes.list.count, i > 0);
        assert_int_equal(notes_have(&summary.notes, NOTE_UNKNOWN_LINES), i > 0);
        summary_free(&summary);
    }
}

static void what_no_release_would_write_is_damage(void **state)
{
    (void)state;
    static const char *const lines[] = {"p\n",           "p300\n",          "<<<<<<< HEAD\n",
                                        "0 0 P3\n",      "begin a 1 5 0\n", "detail tag=a\n",
                                        "use 1 pid=7\n", "0 0 q500\n",      "0 0 xp500\n",
                                        "0 0 p z1 c5\n", "emd a 1 5 5\n",   "nd a 1 5 5\n",
                                        "clocj 5\n"};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        struct summary summary = replay_with("", lines[i], "p");
        assert_true(!summary.complete && notes_have(&summary.notes, NOTE_DAMAGED));
        summary_free(&summary);
    }
}

static void a_channel_of_an_unknown_kind_is_left_out_alone(void **state)
{
    (void)state;
    static const char *const channels[] = {
        "channel 1 id=x uid=x kind=fpga foreign=1\nchannel 2 id=cpu uid=c kind=cpu\n",
        "channel 1 id=x uid=x kind=gpu\nchannel 2 id=cpu uid=c kind=cpu\n"
        "update 1 id=x uid=x kind=fpga quantities=1\n"};
    for (size_t i = 0; i < COUNT_OF(channels); i++) {
        struct summary summary = replay_with(channels[i], "0 1 p50\n", "p");
        assert_near(summary.total.energy_j, 600, 1e-6);
        assert_string_equal(summary.channels.items[summary.channels.count - 1].channel.id, "cpu");
        assert_true(!summary.complete && notes_have(&summary.notes, NOTE_UNKNOWN_CHANNEL));
        summary_free(&summary);
    }
}

static char *record_rank(int rank, const struct mark *mark)
{
    struct record_writer *writer = calloc(1, sizeof *writer);
    assert_non_null(writer);
    struct sink sink = record_writer_sink(writer);
    emit_origin(sink, &(struct origin){.job = "a", .rank = rank, .rank_count = 2});
    emit_channel(sink, 0, &(struct channel){.uid = "GPU-a"});
    emit_start(sink, 0);
    emit_mark(sink, mark);
    emit_use(sink, rank ? NO_CHANNEL : 0,
             &(struct use){200 - rank, 100, {62.5, 1}, .other = {0, 2}});
    emit_stop(sink, 300, (struct outcome){0});
    const char *name = rank ? "1.joules" : "0.joules";
    tree_write_bytes("run", name, writer->text.bytes, writer->text.length);
    text_free(&writer->text);
    free(writer);
    return strdup(tree_path("run", name));
}

static void describe_row(void *lines, const struct window_row *row)
{
    describe_mark(lines, row->mark);
}

static void details_and_use_come_back_from_merged_ranks(void **state)
{
    (void)state;
    const struct tags tags = {2, {{"id", "17"}, {"a b", "="}}};
    struct mark mark = {MARK_END,          "step",       {{1}}, 10, 20, .thread_id = 5,
                        .parent = "epoch", .tags = &tags};
    char *paths[] = {record_rank(0, &mark),
                     record_rank(1, &(struct mark){MARK_END, "step", {{1}}, 10, .end_ns = 30})};
#define MARKS "end step 0x1 10-20 thread=5 parent=epoch id:17 a b:=\nend step 0x1 10-30\n"
    struct text lines = {0};
    struct error error;
    assert_true(replay_runs((const char *const *)paths, 2, &(struct replay_options){0},
                            event_list_sink(&lines), &error));
    assert_string_equal(text_string(&lines), MARKS "use -1 99+100 own=62.5/1 other=0/2\n"
                                                   "use 0 100+100 own=62.5/1 other=0/2\n");
    text_free(&lines);

    struct analysis *analysis =
        analysis_new(&(struct analysis_options){.rows = {describe_row, &lines}});
    assert_true(replay_runs((const char *const *)paths, 2, &(struct replay_options){0},
                            analysis_sink(analysis), &error));
    analysis_finish(analysis);
    assert_string_equal(text_string(&lines), MARKS);
    analysis_free(analysis);
    text_free(&lines);
    free(paths[0]);
    free(paths[1]);
}

/* As if the driver took a millisecond for each. */
static void record_for_eight_gpus(void *writer, const struct event *event)
{
    for (int i = 0; i < 8 && event->type == EVENT_SAMPLE; i++) {
        struct sample sample = *event->sample;
        sample.time_ns += i * NS_PER_MS;
        emit_sample(record_writer_sink(writer), i, &sample);
    }
}

static void a_day_of_eight_gpus_fits_in_200_mb(void **state)
{
    (void)state;
    const double length_s = 600;
    const double use_bytes = 20e6; /* the most that the manual gives for a job with no neighbour */
    struct record_writer *writer = calloc(1, sizeof *writer);
    assert_non_null(writer);
    /* Windows add instant power. */
    struct simulation simulation = {H100, busy, .windows = true, .noise_w = 5,
                                    .copy = {record_for_eight_gpus, writer}};
    simulation_start(&simulation);
    simulation_stop(&simulation, length_s);
    simulation_free(&simulation);
    assert_true((double)writer->text.length / length_s * 86400 + use_bytes < 200e6);
    text_free(&writer->text);
    free(writer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TREE_TEST(replay_gives_the_live_figures),
        TREE_TEST(a_cut_at_any_byte_loses_only_the_tail),
        TREE_TEST(a_hole_is_reported_and_the_rest_is_read),
        TREE_TEST(no_change_to_the_readings_goes_unseen),
        TREE_TEST(format_2_is_read_as_the_manual_says),
        TREE_TEST(any_value_comes_back_exactly_after_any_other),
        TREE_TEST(a_later_format_is_refused),
        TREE_TEST(what_a_later_release_adds_is_skipped_and_noted),
        TREE_TEST(what_no_release_would_write_is_damage),
        TREE_TEST(a_channel_of_an_unknown_kind_is_left_out_alone),
        TREE_TEST(details_and_use_come_back_from_merged_ranks),
        TREE_TEST(a_day_of_eight_gpus_fits_in_200_mb),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
