#include "timeline/filter.h"

void filter_start(struct filter *filter, double band_j)
{
    *filter = (struct filter){.origin_j2 = band_j * band_j / 12, .unplaced_j = filter->unplaced_j};
}

void filter_correct(struct filter *filter, struct shape *shape, double rise_j, double band_j,
                    double smear_j2)
{
    filter->lead_j += rise_j - shape->energy_j;
    filter->curve_j2 += shape->variance_j2 + smear_j2;
    double miss_j = filter->lead_j - filter->origin_j;
    double expected_j2 = filter->curve_j2 + 2 * filter->covariance_j2 + filter->origin_j2;
    double sd_j = sqrt(greater(expected_j2, 0));

    /* A miss that nothing explains shows that the shape is worse than its readings say. */
    double excess_j = greater(fabs(miss_j) - band_j - 2 * sd_j, 0);
    double excess_j2 = excess_j * fabs(miss_j);
    filter->curve_j2 += excess_j2;
    filter->unplaced_j = greater(filter->unplaced_j * exp(-shape->length_s / MEMORY_S),
                                 fabs(miss_j) > band_j + sd_j ? fabs(miss_j) : 0);

    double miss_j2 = expected_j2 + excess_j2 + band_j * band_j / 12;
    if (miss_j2 <= 0)
        return;
    double curve_gain = (filter->curve_j2 + filter->covariance_j2) / miss_j2;
    double origin_gain = (filter->origin_j2 + filter->covariance_j2) / miss_j2;
    filter->lead_j -= shape_correct(shape, curve_gain * miss_j, smear_j2 + excess_j2);
    filter->origin_j += origin_gain * miss_j;
    filter->curve_j2 -= curve_gain * curve_gain * miss_j2;
    filter->origin_j2 -= origin_gain * origin_gain * miss_j2;
    filter->covariance_j2 -= curve_gain * origin_gain * miss_j2;
}
