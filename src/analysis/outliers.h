/* The devices and hosts that fall behind their peers, and so hold up a job that waits for all. */
#pragma once

#include "model/summary.h"

/* Adds a note for each way in which some do, once every host is in. False when memory runs out. */
bool note_outliers(struct summary *summary);
