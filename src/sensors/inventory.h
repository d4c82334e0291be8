/* The sensors of this machine, and which of them a job measures. */
#pragma once

#include "sensors/inventory_state.h"

/* Opens the sources, and selects. A late one gets a placeholder. After a failure it is empty. */
bool inventory_open(struct inventory *inventory, const struct selection *selection,
                    struct error *error);
void inventory_close(struct inventory *inventory);

/* Takes in the drivers that have answered since. If any has, the entries are made anew. */
bool inventory_take_late(struct inventory *inventory);
