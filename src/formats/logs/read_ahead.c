#include "formats/logs/read_ahead.h"

#include "base/quiet.h"

#include <stdlib.h>

#define BATCH_SAMPLES 4096
#define BATCHES 4

/* Samples are copied. Any other event is only borrowed, so it ends a batch and the reader waits. */
struct batch {
    size_t count;
    int channel_indices[BATCH_SAMPLES];
    struct sample samples[BATCH_SAMPLES];
    const struct event *borrowed;
    bool is_last;
};

struct conveyor {
    reader_function *read;
    void *reader;
    bool succeeded;

    pthread_mutex_t lock;
    pthread_cond_t moved;
    size_t filled, emptied; /* batches so far */
    struct batch *batches;
};

static struct batch *batch_being_filled(struct conveyor *conveyor)
{
    return &conveyor->batches[conveyor->filled % BATCHES];
}

/* Sends a batch off, and waits until at most `most_waiting` are yet to be emptied. */
static void hand_over(struct conveyor *conveyor, size_t most_waiting)
{
    pthread_mutex_lock(&conveyor->lock);
    conveyor->filled++;
    pthread_cond_signal(&conveyor->moved);
    while (conveyor->filled - conveyor->emptied > most_waiting)
        pthread_cond_wait(&conveyor->moved, &conveyor->lock);
    pthread_mutex_unlock(&conveyor->lock);
}

static void load(void *self, const struct event *event)
{
    struct conveyor *conveyor = self;
    struct batch *batch = batch_being_filled(conveyor);
    if (event->type != EVENT_SAMPLE) {
        batch->borrowed = event;
        hand_over(conveyor, 0);
        return;
    }
    batch->channel_indices[batch->count] = event->channel_index;
    batch->samples[batch->count++] = *event->sample;
    if (batch->count == BATCH_SAMPLES)
        hand_over(conveyor, BATCHES - 1);
}

static void *run_reader(void *self)
{
    struct conveyor *conveyor = self;
    conveyor->succeeded = conveyor->read(conveyor->reader, (struct sink){load, conveyor});
    batch_being_filled(conveyor)->is_last = true;
    hand_over(conveyor, BATCHES);
    return NULL;
}

/* Gives the next batch to the sink. False after the last. */
static bool unload(struct conveyor *conveyor, struct sink sink)
{
    pthread_mutex_lock(&conveyor->lock);
    while (conveyor->emptied == conveyor->filled)
        pthread_cond_wait(&conveyor->moved, &conveyor->lock);
    struct batch *batch = &conveyor->batches[conveyor->emptied % BATCHES];
    pthread_mutex_unlock(&conveyor->lock);

    for (size_t i = 0; i < batch->count; i++)
        emit_sample(sink, batch->channel_indices[i], &batch->samples[i]);
    if (batch->borrowed)
        sink.take(sink.self, batch->borrowed);
    if (batch->is_last)
        return false;
    batch->count = 0;
    batch->borrowed = NULL;

    pthread_mutex_lock(&conveyor->lock);
    conveyor->emptied++;
    pthread_cond_signal(&conveyor->moved);
    pthread_mutex_unlock(&conveyor->lock);
    return true;
}

bool read_ahead(reader_function *read, void *self, struct sink sink)
{
    struct conveyor conveyor = {.read = read,
                                .reader = self,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .moved = PTHREAD_COND_INITIALIZER,
                                .batches = calloc(BATCHES, sizeof(struct batch))};
    pthread_t thread;
    if (conveyor.batches && start_quiet_thread(&thread, run_reader, &conveyor)) {
        while (unload(&conveyor, sink))
            continue;
        pthread_join(thread, NULL);
    } else {
        conveyor.succeeded = read(self, sink);
    }
    free(conveyor.batches);
    return conveyor.succeeded;
}
