/* Events cross from the reader's thread whole and in order. */
#include "formats/logs/read_ahead.h"
#include "unit/check.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

struct script {
    int sample_count;
    int samples_per_note;
    bool result;
};

struct audience {
    pthread_t thread;
    int samples, notes;
};

/* Each event says how many samples came before it, in storage that the next one overwrites. */
static bool play(void *self, struct sink sink)
{
    const struct script *script = self;
    for (int i = 0; i < script->sample_count; i++) {
        char text[16];
        snprintf(text, sizeof text, "%d", i);
        if (i % script->samples_per_note == 0)
            emit_note(sink, NO_CHANNEL, NOTE_GAP, text);
        struct sample sample = {.time_ns = i};
        sample_set(&sample, THROTTLE_BITS, i);
        emit_sample(sink, i % MAX_CHANNELS, &sample);
    }
    return script->result;
}

static void watch(void *self, const struct event *event)
{
    struct audience *audience = self;
    assert_true(pthread_equal(audience->thread, pthread_self()));
    if (event->type == EVENT_NOTE) {
        assert_int_equal(strtol(event->note.text, NULL, 10), audience->samples);
        audience->notes++;
        return;
    }
    assert_int_equal(event->channel_index, audience->samples % MAX_CHANNELS);
    assert_int_equal(event->sample->time_ns, audience->samples);
    assert_near(sample_value(event->sample, THROTTLE_BITS), audience->samples, 0);
    audience->samples++;
}

static void check(struct script script, int note_count)
{
    struct audience audience = {.thread = pthread_self()};
    assert_int_equal(read_ahead(play, &script, (struct sink){watch, &audience}), script.result);
    assert_int_equal(audience.samples, script.sample_count);
    assert_int_equal(audience.notes, note_count);
}

static void every_event_arrives_in_order_on_the_callers_thread(void **state)
{
    (void)state;
    check((struct script){100000, 30011, true}, 4);
    check((struct script){100, 1, true}, 100);
}

static void a_stream_may_end_at_the_edge_of_a_batch(void **state)
{
    (void)state;
    for (int count = 1024; count <= 65536; count *= 2)
        check((struct script){count, count, true}, 1);
}

static void a_reader_that_fails_is_heard(void **state)
{
    (void)state;
    check((struct script){0, 1, false}, 0);
    check((struct script){5000, 5000, false}, 1);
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
