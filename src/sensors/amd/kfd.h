/* Which of AMD's GPUs a job can see. HIP numbers them in the compute driver's (KFD's) order. */
#pragma once

#include "model/notes.h"
#include "sensors/amd/cards.h"

#define AMD_MAX_GPUS 128

/* Fills `visible` with the index in `devices` of each GPU, in HIP's order. Returns how many. */
size_t amd_visible_gpus(const struct amd_devices *devices, size_t visible[AMD_MAX_GPUS],
                        struct notes *notes);
