/* The labelled supply rails that a Jetson's INA3221 and INA238 chips watch. */
#pragma once

#include "base/array.h"
#include "base/error.h"

#include <limits.h>

struct jetson_rail {
    char label[32];
    char folder[PATH_MAX];
    /* The power is the first file's number, times the second's if there is one, times unit_w. */
    char files[2][24];
    double unit_w;
    double period_s; /* 0 where unknown */
};

struct jetson_rails {
    LIST(struct jetson_rail) list;
};

void jetson_find_rails(struct jetson_rails *rails);
const struct jetson_rail *jetson_rail_named(const struct jetson_rails *rails, const char *label);
/* NaN, with a cause, if it cannot be read. */
double jetson_rail_power_w(const struct jetson_rail *rail, struct error *cause);
