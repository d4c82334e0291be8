#include "analysis/mark_queue.h"

#include <stdlib.h>

static bool precedes(const struct queue_key *left, const struct queue_key *right)
{
    return left->time_ns != right->time_ns ? left->time_ns < right->time_ns
                                           : left->arrival < right->arrival;
}

static int compare_keys(const void *left, const void *right)
{
    return precedes(right, left) - precedes(left, right);
}

void mark_queue_free(struct mark_queue *queue)
{
    for (size_t i = 0; i < queue->heap.count; i++)
        free((void *)mark_queue_at(queue, i)->mark.tags);
    free(queue->heap.items);
    free(queue->slots.items);
    free(queue->free_slots.items);
}

bool mark_queue_push(struct mark_queue *queue, const struct queued_mark *mark)
{
    struct tags *tags = mark->mark.tags ? tags_copy(mark->mark.tags) : NULL;
    if ((mark->mark.tags && !tags) || !LIST_ADD(&queue->heap)) {
        free(tags);
        return false;
    }
    struct queue_key key = {mark_time_ns(&mark->mark), queue->arrivals++, queue->slots.count};
    if (queue->free_slots.count > 0) {
        key.slot = queue->free_slots.items[--queue->free_slots.count];
    } else if (!LIST_ADD(&queue->slots)) {
        queue->heap.count--;
        free(tags);
        return false;
    }
    queue->slots.items[key.slot] = *mark;
    queue->slots.items[key.slot].mark.tags = tags;

    struct queue_key *heap = queue->heap.items;
    size_t at = queue->heap.count - 1;
    for (; at > 0 && precedes(&key, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = key;
    return true;
}

const struct queued_mark *mark_queue_first(const struct mark_queue *queue)
{
    return queue->heap.count ? mark_queue_at(queue, 0) : NULL;
}

void mark_queue_drop_first(struct mark_queue *queue)
{
    struct queue_key *heap = queue->heap.items;
    free((void *)mark_queue_first(queue)->mark.tags);
    (void)LIST_APPEND(&queue->free_slots, heap[0].slot); /* at worst it is never used again */

    size_t count = --queue->heap.count;
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        if (child + 1 < count && precedes(&heap[child + 1], &heap[child]))
            child++;
        if (!precedes(&heap[child], &heap[count]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
}

void mark_queue_sort(struct mark_queue *queue)
{
    if (queue->heap.count > 1)
        qsort(queue->heap.items, queue->heap.count, sizeof *queue->heap.items, compare_keys);
}

const struct queued_mark *mark_queue_at(const struct mark_queue *queue, size_t index)
{
    return &queue->slots.items[queue->heap.items[index].slot];
}
