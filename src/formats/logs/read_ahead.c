#include "formats/logs/read_ahead.h"

#include "base/threads.h"

#include <stdlib.h>

#define BATCH_SAMPLES 4096
#define BATCHES 4

/* Samples are copied. Any other event is passed by address, so the reader waits until it is used.
 */
struct batch {
    size_t count;
    int channel_indices[BATCH_SAMPLES];
    struct sample samples[BATCH_SAMPLES];
    const struct event *borrowed;
    bool is_last;
};

struct batch_queue {
    reader_function *read;
    void *reader;
    bool succeeded;

    pthread_mutex_t lock;
    pthread_cond_t moved;
    size_t filled, emptied; /* batches so far */
    struct batch *batches;
};

static struct batch *batch_being_filled(struct batch_queue *queue)
{
    return &queue->batches[queue->filled % BATCHES];
}

/* Sends a batch off, and waits until at most `most_waiting` are yet to be emptied. */
static void hand_over(struct batch_queue *queue, size_t most_waiting)
{
    pthread_mutex_lock(&queue->lock);
    queue->filled++;
    pthread_cond_signal(&queue->moved);
    while (queue->filled - queue->emptied > most_waiting)
        pthread_cond_wait(&queue->moved, &queue->lock);
    pthread_mutex_unlock(&queue->lock);
}

static void enqueue(void *self, const struct event *event)
{
    struct batch_queue *queue = self;
    struct batch *batch = batch_being_filled(queue);
    if (event->type != EVENT_SAMPLE) {
        batch->borrowed = event;
        hand_over(queue, 0);
        return;
    }
    batch->channel_indices[batch->count] = event->channel_index;
    batch->samples[batch->count++] = *event->sample;
    if (batch->count == BATCH_SAMPLES)
        hand_over(queue, BATCHES - 1);
}

static void *run_reader(void *self)
{
    struct batch_queue *queue = self;
    queue->succeeded = queue->read(queue->reader, (struct sink){enqueue, queue});
    batch_being_filled(queue)->is_last = true;
    hand_over(queue, BATCHES);
    return NULL;
}

/* Gives the next batch to the sink. False after the last. */
static bool dequeue(struct batch_queue *queue, struct sink sink)
{
    pthread_mutex_lock(&queue->lock);
    while (queue->emptied == queue->filled)
        pthread_cond_wait(&queue->moved, &queue->lock);
    struct batch *batch = &queue->batches[queue->emptied % BATCHES];
    pthread_mutex_unlock(&queue->lock);

    for (size_t i = 0; i < batch->count; i++)
        emit_sample(sink, batch->channel_indices[i], &batch->samples[i]);
    if (batch->borrowed)
        sink.take(sink.self, batch->borrowed);
    if (batch->is_last)
        return false;
    batch->count = 0;
    batch->borrowed = NULL;

    pthread_mutex_lock(&queue->lock);
    queue->emptied++;
    pthread_cond_signal(&queue->moved);
    pthread_mutex_unlock(&queue->lock);
    return true;
}

bool read_ahead(reader_function *read, void *self, struct sink sink)
{
    struct batch_queue queue = {.read = read,
                                .reader = self,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .moved = PTHREAD_COND_INITIALIZER,
                                .batches = calloc(BATCHES, sizeof(struct batch))};
    pthread_t thread;
    if (queue.batches && start_quiet_thread(&thread, run_reader, &queue)) {
        while (dequeue(&queue, sink))
            continue;
        pthread_join(thread, NULL);
    } else {
        queue.succeeded = read(self, sink);
    }
    free(queue.batches);
    return queue.succeeded;
}
