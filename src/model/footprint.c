#include "model/footprint.h"

#include <math.h>

#define JOULES_PER_KWH 3.6e6

double factor_value(struct factor factor)
{
    return factor.given ? factor.value : NAN;
}

struct footprint footprint_of(const struct factors *factors, double energy_j)
{
    double drawn_kwh = energy_j * (factors->pue.given ? factors->pue.value : 1) / JOULES_PER_KWH;
    return (struct footprint){
        .facility_energy_j = energy_j * factor_value(factors->pue),
        .co2e_g = drawn_kwh * factor_value(factors->carbon_g_per_kwh),
        .cost = drawn_kwh * factor_value(factors->price_per_kwh),
    };
}
