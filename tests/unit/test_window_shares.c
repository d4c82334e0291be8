/* The share of one window, as a live monitor asks for it: before its marks settle, and after. */
#include "analysis/analysis.h"
#include "base/clock.h"
#include "unit/check.h"

#define POWER 120.0

struct stream {
    struct analysis *analysis;
    int64_t read_ns;
};

static struct stream begin_stream(void)
{
    struct stream stream = {analysis_new(&(struct analysis_options){.keeps_shares = true}), 0};
    struct sink sink = analysis_sink(stream.analysis);
    emit_origin(sink, &(struct origin){.host = "node1"});
    emit_channel(sink, 0, &(struct channel){.uid = "a", .quantities = BIT(POWER_W)});
    emit_start(sink, 0);
    return stream;
}

static void read_until(struct stream *stream, double time_s)
{
    for (; stream->read_ns <= s_to_ns(time_s); stream->read_ns += 100 * NS_PER_MS) {
        struct sample sample = {.time_ns = stream->read_ns};
        sample_set(&sample, POWER_W, POWER);
        emit_sample(analysis_sink(stream->analysis), 0, &sample);
    }
}

static struct mark request(enum mark_type type, double begin_s, double end_s)
{
    return (struct mark){type, "request", {{1}}, s_to_ns(begin_s), .end_ns = s_to_ns(end_s)};
}

static void take_mark(struct stream *stream, struct mark mark)
{
    read_until(stream, ns_to_s(mark_time_ns(&mark)));
    emit_mark(analysis_sink(stream->analysis), &mark);
}

static struct window_summary ask(struct stream *stream, double begin_s, double end_s)
{
    struct summary summary;
    struct mark mark = request(MARK_END, begin_s, end_s);
    assert_true(analysis_summarise_window(stream->analysis, &mark, &summary));
    struct window_summary window = {.share_j = summary.windows.items[0].share_j,
                                    .concurrency = summary.windows.items[0].concurrency};
    summary_free(&summary);
    return window;
}

static void assert_share(struct stream *stream, double begin_s, double end_s, double alone_s,
                         double concurrency)
{
    struct window_summary window = ask(stream, begin_s, end_s);
    assert_near(window.share_j, POWER * alone_s, 1e-6);
    assert_near(window.concurrency, concurrency, 1e-9);
}

static void a_share_is_the_same_whenever_it_is_asked_for(void **state)
{
    (void)state;
    struct stream stream = begin_stream();
    take_mark(&stream, request(MARK_BEGIN, 1, 0));
    take_mark(&stream, request(MARK_END, 1, 2));
    take_mark(&stream, request(MARK_BEGIN, 10, 0));
    take_mark(&stream, request(MARK_BEGIN, 16, 0));
    read_until(&stream, 17.5);
    assert_share(&stream, 10, 17, 6 + 1.0 / 2, 8.0 / 7); /* while it is open */
    take_mark(&stream, request(MARK_BEGIN, 18, 0));
    take_mark(&stream, request(MARK_END, 18, 19));
    take_mark(&stream, request(MARK_END, 10, 20));
    take_mark(&stream, request(MARK_END, 16, 20.5));
    for (int tenths = 210; tenths < 300; tenths += 3) {
        read_until(&stream, tenths / 10.0);
        assert_share(&stream, 1, 2, 1, 1);
        assert_share(&stream, 10, 20, 6 + 3.0 / 2 + 1.0 / 3, 15.0 / 10);
        assert_share(&stream, 16, 20.5, 0.5 + 3.0 / 2 + 1.0 / 3, 9.5 / 4.5);
        assert_share(&stream, 18, 19, 1.0 / 3, 3);
    }
    analysis_free(stream.analysis);
}

static void old_shares_are_forgotten_and_not_taken_for_whole_ones(void **state)
{
    (void)state;
    enum {
        PAIRS = 130000
    };
    struct stream stream = begin_stream();
    for (int i = 1; i <= PAIRS; i++)
        for (int edge = 0; edge < 4; edge++)
            take_mark(&stream, request(edge < 2 ? MARK_BEGIN : MARK_END, i / 1e3, (i + 0.5) / 1e3));
    read_until(&stream, PAIRS / 1e3 + 10);
    assert_true(isnan(ask(&stream, 1, 1.0005).share_j));
    assert_share(&stream, 70, 70.0005, 0.00025, 2);
    analysis_free(stream.analysis);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_share_is_the_same_whenever_it_is_asked_for),
        cmocka_unit_test(old_shares_are_forgotten_and_not_taken_for_whole_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
