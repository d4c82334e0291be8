/* The table of readings that joules itself writes, with --csv and from `joules watch`. */
#pragma once

#include "formats/logs/text/cell_scanner.h"
#include "model/event.h"

/* Looks at the head. */
bool is_joules_csv(struct scanner *scanner);

/* Emits one stream for each host. */
bool read_joules_csv(struct scanner *scanner, struct sink sink);
