#include "model/sample.h"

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
