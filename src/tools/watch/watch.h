/* The two forms of `joules watch`. Each runs a started measurement to its end, and stops it. */
#pragma once

#include "tools/common/live.h"

bool watch_on_screen(struct live *live);
bool watch_as_rows(struct live *live);
