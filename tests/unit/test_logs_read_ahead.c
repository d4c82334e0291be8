/* Events cross from the reader's thread whole and in order. */
#include "formats/logs/read_ahead.h"
#include "unit/check.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

struct event_plan {
    int sample_count;
    int samples_per_note;
    bool result;
};

struct receiver {
    pthread_t thread;
    int samples, notes;
};

/* Each event says how many samples came before it, in storage that the next one overwrites. */
static bool send_events(void *self, struct sink sink)
{
    const struct event_plan *plan = self;
    for (int i = 0; i < plan->sample_count; i++) {
        char text[16];
        snprintf(text, sizeof text, "%d", i);
        if (i % plan->samples_per_note == 0)
            emit_note(sink, NO_CHANNEL, NOTE_GAP, text);
        struct sample sample = {.time_ns = i};
        sample.present = (unsigned)i & ALL_QUANTITIES; /* every set of them in turn */
        FOR_EACH_QUANTITY (quantity, ALL_QUANTITIES)
            sample.values[quantity] = i + quantity / 16.0;
        emit_sample(sink, i % MAX_CHANNELS, &sample);
    }
    return plan->result;
}

static void check_event(void *self, const struct event *event)
{
    struct receiver *receiver = self;
    assert_true(pthread_equal(receiver->thread, pthread_self()));
    if (event->type == EVENT_NOTE) {
        assert_int_equal(strtol(event->note.text, NULL, 10), receiver->samples);
        receiver->notes++;
        return;
    }
    assert_int_equal(event->channel_index, receiver->samples % MAX_CHANNELS);
    assert_int_equal(event->sample->time_ns, receiver->samples);
    assert_int_equal(event->sample->present, receiver->samples & ALL_QUANTITIES);
    FOR_EACH_QUANTITY (quantity, event->sample->present)
        assert_near(event->sample->values[quantity], receiver->samples + quantity / 16.0, 0);
    receiver->samples++;
}

static void check(struct event_plan plan, int note_count)
{
    struct receiver receiver = {.thread = pthread_self()};
    assert_int_equal(read_ahead(send_events, &plan, (struct sink){check_event, &receiver}),
                     plan.result);
    assert_int_equal(receiver.samples, plan.sample_count);
    assert_int_equal(receiver.notes, note_count);
}

static void every_event_arrives_in_order_on_the_callers_thread(void **state)
{
    (void)state;
    check((struct event_plan){100000, 30011, true}, 4);
    check((struct event_plan){100, 1, true}, 100);
}

static void a_stream_may_end_at_the_edge_of_a_batch(void **state)
{
    (void)state;
    for (int count = 1024; count <= 65536; count *= 2)
        check((struct event_plan){count, count, true}, 1);
}

static void a_reader_that_fails_is_heard(void **state)
{
    (void)state;
    check((struct event_plan){0, 1, false}, 0);
    check((struct event_plan){5000, 5000, false}, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_event_arrives_in_order_on_the_callers_thread),
        cmocka_unit_test(a_stream_may_end_at_the_edge_of_a_batch),
        cmocka_unit_test(a_reader_that_fails_is_heard),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
