/* The families of AMD's GPUs whose sensors differ. */
#pragma once

enum amd_family {
    AMD_OTHER,
    AMD_RDNA3_OR_LATER,
    AMD_MI100, /* this and the rest are Instinct */
    AMD_MI210,
    AMD_MI250,
    AMD_MI300,
    AMD_MI300A
};
