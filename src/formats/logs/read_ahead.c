#include "formats/logs/read_ahead.h"

#include "base/threads.h"

#include <stdlib.h>

#define BATCH_SAMPLES 8192

/* Samples are copied. Other events go by address, so the reader waits until they are used. */
struct batch {
    size_t count;
    int channel_indices[BATCH_SAMPLES];
    struct sample samples[BATCH_SAMPLES];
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
    queue->filling->count = 0;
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
    batch->channel_indices[batch->count] = event->channel_index;
    batch->samples[batch->count++] = *event->sample;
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

static void empty_batches(struct batch_queue *queue, struct sink sink)
{
    for (size_t turn = 0;; turn++) {
        pthread_barrier_wait(&queue->swap);
        const struct batch *batch = &queue->batches[turn % 2];
        for (size_t i = 0; i < batch->count; i++)
            emit_sample(sink, batch->channel_indices[i], &batch->samples[i]);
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
