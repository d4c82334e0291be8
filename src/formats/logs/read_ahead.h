/* Parses on a thread of its own, while the caller's thread adds up what has been parsed. */
#pragma once

#include "model/event.h"

typedef bool reader_function(void *self, struct sink sink);

/*
 * Does what read(self, sink) does, and returns its result. The sink is called only on this thread,
 * with the same events in the same order.
 */
bool read_ahead(reader_function *read, void *self, struct sink sink);
