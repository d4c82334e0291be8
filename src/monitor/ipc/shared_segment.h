/* The rings of one job on one node, in shared memory that is private to the user. */
#pragma once

#include "monitor/ipc/ring.h"

struct board;

/* With a key of 0, or where memory cannot be shared, it is this monitor's alone. */
struct board *board_open(uint64_t key);
/* The last process to leave removes the shared memory. */
void board_close(struct board *board);

bool board_is_shared(const struct board *board);
/* The ring of the channel with this uid. NULL when memory runs out. */
struct ring *board_ring(struct board *board, const char *uid);
