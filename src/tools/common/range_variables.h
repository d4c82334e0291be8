/* The variables that load libjoules-ranges.so into the command, for --nvtx. */
#pragma once

#include "monitor/options.h"

/* Fills in `range_variables` if ranges are expected. Fails rather than displace another tool. */
bool range_variables_make(struct monitor_options *options, struct error *error);
void range_variables_free(struct monitor_options *options);
