/* Which of AMD's GPUs a job can see. HIP numbers them in the compute driver's (KFD's) order. */
#pragma once

#include "sensors/amd/cards.h"
#include "sensors/source.h"

#define AMD_MAX_GPUS 128

/*
 * Fills `visible` with the index in `devices` of each GPU, in HIP's order, and returns how many.
 * It also corrects the devices' counts of partitions, and gives each card its nodes.
 */
size_t amd_visible_gpus(struct amd_devices *devices, size_t visible[AMD_MAX_GPUS],
                        struct discovery *found);
