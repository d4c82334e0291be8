/* What a column holds, as far as its name tells. */
#pragma once

#include "formats/logs/layout/column.h"

struct log_column describe_column(const char *name);
