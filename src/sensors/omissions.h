/* The notes on what a machine has that will be in no figure. */
#pragma once

#include "sensors/inventory_state.h"

/* Adds the sources' own notes to the inventory's, and those on accelerators that nothing reads. */
void note_omissions(struct inventory *inventory);
