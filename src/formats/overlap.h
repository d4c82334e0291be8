/* Two logs may well show the same devices, which must not count twice. */
#pragma once

#include "formats/inputs.h"
#include "model/summary.h"

/* Given the summary of what was read, fails if two logs hold the same time on one device. */
bool check_logs_apart(const struct inputs *inputs, const struct summary *summary,
                      struct error *error);
