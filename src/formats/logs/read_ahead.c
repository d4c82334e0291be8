#include "formats/logs/read_ahead.h"

#include "base/threads.h"

#include <stdlib.h>

#define BATCH_SAMPLES 8192

/* A log's samples have no holder_pid. */
struct sample_head {
    int64_t time_ns;
    unsigned present;
    int channel_index;
};

/*
 * Samples are copied, with only the values that they have, since each byte must cross from one
 * core's cache to another's. Other events go by address, so the reader waits until they are used.
 */
struct batch {
    size_t count, value_count;
    struct sample_head heads[BATCH_SAMPLES];
    double values[BATCH_SAMPLES * QUANTITY_COUNT];
    const struct event *borrowed;
    bool is_last;
};

/* The reader fills one batch while the caller empties the other. Then they swap. */
struct batch_queue {
    reader_function *read;
    void *reader;
    bool succeeded;
    pthread_barrier_t swap;
    struct batch *batches, *filling;
};

static void hand_over(struct batch_queue *queue)
{
    pthread_barrier_wait(&queue->swap);
    queue->filling = queue->filling == queue->batches ? queue->batches + 1 : queue->batches;
    queue->filling->count = queue->filling->value_count = 0;
    queue->filling->borrowed = NULL;
}

static void enqueue(void *self, const struct event *event)
{
    struct batch_queue *queue = self;
    struct batch *batch = queue->filling;
    if (event->type != EVENT_SAMPLE) {
        batch->borrowed = event;
        hand_over(queue);
        hand_over(queue); /* an empty batch, which the caller takes once it has used the event */
        return;
    }
    const struct sample *sample = event->sample;
    batch->heads[batch->count++] =
        (struct sample_head){sample->time_ns, sample->present, event->channel_index};
    FOR_EACH_QUANTITY (quantity, sample->present)
        batch->values[batch->value_count++] = sample->values[quantity];
    if (batch->count == BATCH_SAMPLES)
        hand_over(queue);
}

static void *run_reader(void *self)
{
    struct batch_queue *queue = self;
    queue->succeeded = queue->read(queue->reader, (struct sink){enqueue, queue});
    queue->filling->is_last = true;
    hand_over(queue);
    return NULL;
}

static void emit_samples(const struct batch *batch, struct sink sink)
{
    struct sample sample = {0};
    const double *value = batch->values;
    for (size_t i = 0; i < batch->count; i++) {
        sample.time_ns = batch->heads[i].time_ns;
        sample.present = batch->heads[i].present;
        FOR_EACH_QUANTITY (quantity, sample.present)
            sample.values[quantity] = *value++;
        emit_sample(sink, batch->heads[i].channel_index, &sample);
    }
}

static void empty_batches(struct batch_queue *queue, struct sink sink)
{
    for (size_t turn = 0;; turn++) {
        pthread_barrier_wait(&queue->swap);
        const struct batch *batch = &queue->batches[turn % 2];
        emit_samples(batch, sink);
        if (batch->borrowed)
            emit_event(sink, batch->borrowed);
        if (batch->is_last)
            return;
    }
}

bool read_ahead(reader_function *read, void *self, struct sink sink)
{
    struct batch *batches = calloc(2, sizeof *batches);
    struct batch_queue queue = {read, self, .batches = batches, .filling = batches};
    pthread_barrier_init(&queue.swap, NULL, 2);
    pthread_t thread;
    if (batches && start_quiet_thread(&thread, run_reader, &queue)) {
        empty_batches(&queue, sink);
        pthread_join(thread, NULL);
    } else {
        queue.succeeded = read(self, sink);
    }
    pthread_barrier_destroy(&queue.swap);
    free(batches);
    return queue.succeeded;
}
