/* Marks that wait, in time order, for the curve to become final. */
#pragma once

#include "base/array.h"
#include "model/mark.h"

struct queued_mark {
    struct mark mark; /* the queue keeps a copy of its tags, and borrows the rest */
    size_t name_index;
    int parent_index; /* of the name that the mark gives as its parent, or -1 */
};

struct queue_key {
    int64_t time_ns;
    uint64_t arrival; /* keeps marks of one time in the order in which they came */
    size_t slot;
};

/* Empty when zeroed. */
struct mark_queue {
    LIST(struct queue_key) heap;
    LIST(struct queued_mark) slots;
    LIST(size_t) free_slots;
    uint64_t arrivals;
};

void mark_queue_free(struct mark_queue *queue);
/* False when memory runs out. */
bool mark_queue_push(struct mark_queue *queue, const struct queued_mark *mark);
/* The earliest mark, or NULL. */
const struct queued_mark *mark_queue_first(const struct mark_queue *queue);
void mark_queue_drop_first(struct mark_queue *queue);
/* Sorts the heap, which leaves it a heap, so that mark_queue_at() walks it in order. */
void mark_queue_sort(struct mark_queue *queue);
const struct queued_mark *mark_queue_at(const struct mark_queue *queue, size_t index);
