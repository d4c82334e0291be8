/* Picks one run out of a folder that has been used again. */
#pragma once

#include "formats/jobs/recordings.h"
#include "formats/jobs/replay_options.h"

/* Leaves only those of the last run or of a monitor's, if the options ask for either. */
bool keep_chosen_recordings(struct recordings *recordings, const struct replay_options *options,
                            struct error *error);
