/* The doctor's readings as an ordinary recording, so that a bug report can become a test. */
#pragma once

#include "tools/doctor/diagnosis.h"

/* The faults that were found go with the readings, as notes. */
bool save_readings(const struct probes *probes, const struct diagnoses *diagnoses,
                   const struct notes *notes, const char *folder, struct error *error);
