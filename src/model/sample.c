#include "model/sample.h"

const char *quantity_name(enum quantity quantity)
{
    static const char *const names[QUANTITY_COUNT] = {
        [POWER_W] = "power_w",
        [INSTANT_POWER_W] = "instant_power_w",
        [COUNTER_J] = "counter_j",
        [CLOCK_MHZ] = "clock_mhz",
        [MEMORY_CLOCK_MHZ] = "memory_clock_mhz",
        [TEMPERATURE_C] = "temperature_c",
        [UTILISATION_PERCENT] = "utilisation_percent",
        [MEMORY_USED_MIB] = "memory_used_mib",
        [POWER_LIMIT_W] = "power_limit_w",
        [THROTTLE_BITS] = "throttle_bits",
    };
    return names[quantity];
}

const char *throttle_reason_name(enum throttle_reason reason)
{
    static const char *const names[THROTTLE_REASON_COUNT] = {
        [THROTTLE_GPU_IDLE] = "gpu_idle",
        [THROTTLE_APPLICATIONS_CLOCKS_SETTING] = "applications_clocks_setting",
        [THROTTLE_SW_POWER_CAP] = "sw_power_cap",
        [THROTTLE_HW_SLOWDOWN] = "hw_slowdown",
        [THROTTLE_SYNC_BOOST] = "sync_boost",
        [THROTTLE_SW_THERMAL_SLOWDOWN] = "sw_thermal_slowdown",
        [THROTTLE_HW_THERMAL_SLOWDOWN] = "hw_thermal_slowdown",
        [THROTTLE_HW_POWER_BRAKE_SLOWDOWN] = "hw_power_brake_slowdown",
    };
    return names[reason];
}
