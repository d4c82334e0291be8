/* The table of readings that joules itself writes, with --csv and from `joules watch`. */
#pragma once

#include "formats/logs/scanner.h"
#include "model/event.h"

/* Looks at the head. */
bool holds_own_readings(struct scanner *scanner);

/* Emits one stream for each host. */
bool import_own_readings(struct scanner *scanner, struct sink sink);
