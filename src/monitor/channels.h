/* Which channels a monitor has. It must be locked, once it is open. */
#pragma once

#include "monitor/state.h"

/* Makes a channel of each selected entry, and the table. False when memory runs out. */
bool channels_set_up(struct monitor *monitor);
/* Puts them, and the inventory's notes, into the stream. */
void channels_emit(struct monitor *monitor);
/* Brings in the devices of drivers that have answered late, and those that have woken. */
void channels_take_late(struct monitor *monitor);
void channels_free(struct monitor *monitor);
