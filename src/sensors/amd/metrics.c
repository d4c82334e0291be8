#include "sensors/amd/metrics.h"

#include "base/array.h"

#include <math.h>

#define HEADER_BYTES 4
#define SELF_DESCRIBING_CONTENT 9

/* Byte offsets in versions 1.0 to 1.8. Zero where there is no such field. */
static const struct layout {
    size_t hotspot, power, energy, energy_bytes, clock, memory_clock, throttle_status, residency;
} layouts[] = {
    {18, 34, 36, 4, 54, 58, 0, 0},   /* 1.0 */
    {6, 22, 24, 8, 54, 58, 0, 0},    /* 1.1 */
    {6, 22, 24, 8, 54, 58, 0, 0},    /* 1.2 */
    {6, 22, 24, 8, 54, 58, 112, 0},  /* 1.3 */
    {4, 10, 24, 8, 240, 280, 0, 0},  /* 1.4 */
    {4, 10, 88, 8, 312, 352, 0, 0},  /* 1.5 */
    {4, 10, 16, 8, 264, 304, 0, 32}, /* 1.6 */
    {4, 10, 24, 8, 296, 336, 0, 40}, /* 1.7 */
    {4, 10, 24, 8, 296, 336, 0, 40}, /* 1.8 */
};

enum attribute_id {
    ID_HOTSPOT = 0,
    ID_POWER = 3,
    ID_ENERGY = 7,
    ID_FIRST_RESIDENCY = 9
};

static uint64_t little_endian(const uint8_t *bytes, size_t width)
{
    uint64_t value = 0;
    for (size_t i = 0; i < width; i++)
        value |= (uint64_t)bytes[i] << (8 * i);
    return value;
}

/* The driver fills the table with ones before the firmware's values go in. */
static double field(const uint8_t *bytes, size_t width)
{
    for (size_t i = 0; i < width; i++)
        if (bytes[i] != UINT8_MAX)
            return (double)little_endian(bytes, width);
    return NAN;
}

static bool parse_fixed(const uint8_t *bytes, size_t size, const struct layout *layout,
                        struct amd_metrics *metrics)
{
    if (size < layout->memory_clock + 2 || size < layout->throttle_status + 8)
        return false;
    metrics->temperature_c = field(bytes + layout->hotspot, 2);
    metrics->power_w = field(bytes + layout->power, 2);
    metrics->counter_j = field(bytes + layout->energy, layout->energy_bytes) * AMD_ENERGY_UNIT_J;
    metrics->clock_mhz = field(bytes + layout->clock, 2);
    metrics->memory_clock_mhz = field(bytes + layout->memory_clock, 2);
    if (layout->throttle_status) {
        metrics->throttle_status = little_endian(bytes + layout->throttle_status, 8);
        metrics->has_throttle_status = metrics->throttle_status != UINT64_MAX;
    }
    for (size_t i = 0; layout->residency && i < RESIDENCY_COUNT; i++)
        metrics->residency[i] = field(bytes + layout->residency + 4 * i, 4);
    return true;
}

static void take_attribute(unsigned id, double value, struct amd_metrics *metrics)
{
    if (id == ID_HOTSPOT)
        metrics->temperature_c = value;
    else if (id == ID_POWER)
        metrics->power_w = value;
    else if (id == ID_ENERGY)
        metrics->counter_j = value * AMD_ENERGY_UNIT_J;
    else if (id >= ID_FIRST_RESIDENCY && id < ID_FIRST_RESIDENCY + RESIDENCY_COUNT)
        metrics->residency[id - ID_FIRST_RESIDENCY] = value;
}

/* Version 1.9 is a count, then packed records: a 64-bit tag and the values that it describes. */
static bool parse_self_describing(const uint8_t *bytes, size_t size, struct amd_metrics *metrics)
{
    size_t at = HEADER_BYTES + 4;
    if (size < at)
        return false;
    for (uint64_t left = little_endian(bytes + HEADER_BYTES, 4); left > 0; left--) {
        if (size - at < 8)
            return false;
        uint64_t tag = little_endian(bytes + at, 8);
        at += 8;
        size_t count = tag & 0x3ff;
        unsigned id = (tag >> 10) & 0x3ff;
        unsigned type = (tag >> 20) & 0xf;
        size_t width = (size_t)1 << (type / 2); /* u8, s8, u16, ... s64 */
        if (width > 8 || size - at < count * width)
            return false;
        bool negative = count > 0 && type % 2 == 1 && bytes[at + width - 1] >= 0x80;
        if (count > 0 && !negative)
            take_attribute(id, field(bytes + at, width), metrics);
        at += count * width;
    }
    return true;
}

struct amd_metrics amd_metrics_blank(void)
{
    struct amd_metrics metrics = {0};
    metrics.power_w = metrics.counter_j = metrics.temperature_c = NAN;
    metrics.clock_mhz = metrics.memory_clock_mhz = NAN;
    for (size_t i = 0; i < RESIDENCY_COUNT; i++)
        metrics.residency[i] = NAN;
    return metrics;
}

enum amd_table amd_metrics_parse(const uint8_t *bytes, size_t length, struct amd_metrics *metrics)
{
    *metrics = amd_metrics_blank();
    size_t size = length < HEADER_BYTES ? 0 : little_endian(bytes, 2);
    if (size < HEADER_BYTES || size > length)
        return TABLE_DAMAGED;
    metrics->format = bytes[2];
    metrics->content = bytes[3];
    if (metrics->format != 1 || metrics->content > SELF_DESCRIBING_CONTENT)
        return TABLE_UNKNOWN;
    if (metrics->content < COUNT_OF(layouts)
            ? parse_fixed(bytes, size, &layouts[metrics->content], metrics)
            : parse_self_describing(bytes, size, metrics))
        return TABLE_READ;
    *metrics = amd_metrics_blank();
    return TABLE_DAMAGED;
}
