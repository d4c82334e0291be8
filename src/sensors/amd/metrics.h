/* amdgpu's binary gpu_metrics table. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define AMD_METRICS_MAX_BYTES 8192
#define AMD_ENERGY_UNIT_J (1.0 / 65536) /* AMD's libraries round it to 15.3 uJ, 0.27% high */

/* The firmware counts its ticks, and those in which each cause held the clocks down. */
enum amd_residency {
    RESIDENCY_TICKS,
    RESIDENCY_PROCHOT,
    RESIDENCY_POWER,
    RESIDENCY_SOCKET_THERMAL,
    RESIDENCY_REGULATOR_THERMAL,
    RESIDENCY_MEMORY_THERMAL,
    RESIDENCY_COUNT
};

/* NaN where the table has no such field, or leaves it unfilled. */
struct amd_metrics {
    unsigned format, content; /* the version, such as 1.3 */
    double power_w, counter_j;
    double temperature_c, clock_mhz, memory_clock_mhz;
    double residency[RESIDENCY_COUNT];
    bool has_throttle_status;
    uint64_t throttle_status; /* the bits that mean the same on every chip */
};

enum amd_table {
    TABLE_READ,
    TABLE_UNKNOWN, /* whole, but of a version with no known energy field */
    TABLE_DAMAGED,
};

/* No version and no values. */
struct amd_metrics amd_metrics_blank(void);

/* Always fills `metrics`. It has values only after TABLE_READ. */
enum amd_table amd_metrics_parse(const uint8_t *bytes, size_t length, struct amd_metrics *metrics);
