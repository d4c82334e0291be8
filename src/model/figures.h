/* What is known of one channel over some time. An unknown figure is NaN. */
#pragma once

#include "model/sample.h"

enum method {
    METHOD_NONE, /* there is no figure */
    METHOD_COUNTER,
    METHOD_POWER,
    METHOD_MIXED,
    METHOD_ESTIMATE,
};

/* What a total adds up, from the best to the worst. */
enum scope {
    SCOPE_ACCELERATORS,
    SCOPE_CPU,
    SCOPE_NODE,
    SCOPE_SYSTEM, /* as much of the node as can be added up. It is only ever chosen */
    SCOPE_ESTIMATE,
};

struct figures {
    enum method method;
    double duration_s;
    double coverage; /* the share of that time for which the energy is known */
    double energy_j, uncertainty_j;
    double counter_j, integrated_power_j; /* what each sensor says on its own */
    double mean_power_w, peak_power_w;
    double means[QUANTITY_COUNT];           /* over time, of the averaged quantities alone */
    double throttle[THROTTLE_REASON_COUNT]; /* shares of throttle_known_s */
    double throttle_known_s;                /* how long the reasons could be read */
    double throttled_s;                     /* how long any reason slowed work */
};
