/* Carbon and cost, from factors that the user gives. joules knows no grid and no tariff. */
#pragma once

#include <stdbool.h>

/* Not given when zeroed. A factor of 0 is a real one. */
struct factor {
    bool given;
    double value;
};

struct factors {
    struct factor pue, carbon_g_per_kwh, price_per_kwh;
};

/* Each is NaN where its factor was not given. Carbon and cost include the PUE, if there is one. */
struct footprint {
    double facility_energy_j, co2e_g, cost;
};

/* NaN unless it was given. */
double factor_value(struct factor factor);
/* It is linear, so it turns an uncertainty into uncertainties too. */
struct footprint footprint_of(const struct factors *factors, double energy_j);
