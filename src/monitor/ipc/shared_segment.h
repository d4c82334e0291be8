/* The rings of one job on one node, in shared memory that is private to the user. */
#pragma once

#include "monitor/ipc/ring.h"

struct shared_segment;

/* With a key of 0, or where memory cannot be shared, it is this monitor's alone. */
struct shared_segment *shared_segment_open(uint64_t key);
/* The last process to leave removes the shared memory. */
void shared_segment_close(struct shared_segment *segment);

bool shared_segment_is_shared(const struct shared_segment *segment);
/* The ring of the channel with this uid. NULL when memory runs out. */
struct ring *shared_segment_ring(struct shared_segment *segment, const char *uid);
