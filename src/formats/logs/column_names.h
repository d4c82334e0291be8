/* What a column holds, as far as its name tells. */
#pragma once

#include "formats/logs/column.h"

struct column describe_column(const char *name);
