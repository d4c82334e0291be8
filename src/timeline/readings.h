/* Takes readings into the estimator, and decides where its intervals end. */
#pragma once

#include "timeline/estimator.h"

/* Takes those of a sample's values that can be true. Times must not fall. */
void estimator_add(struct estimator *estimator, double time_s, unsigned quantities,
                   const double *values);
/* Completes the curve as if no more readings would come. */
void estimator_finish(struct estimator *estimator, double until_s);
