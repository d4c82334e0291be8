#include "sensors/intel/gpu.h"

#include "base/clock.h"
#include "sensors/pci.h"
#include "sensors/sysfs.h"

#include <errno.h>
#include <math.h>

/*
 * The register has 32 bits of 2^-14 J, and the driver notices a wrap only when it is read. Given as
 * a counter that wraps, it is read often enough, and a long gap is not bridged by guesswork.
 */
#define COUNTER_RANGE_J 262144.0
/* Intel documents none. `joules doctor` measures it. */
#define COUNTER_PERIOD_S 0.01

/* In order of preference. The two drivers, and their releases, name them differently. */
static const struct status_file {
    enum quantity quantity;
    const char *file;
} status_files[] = {
    {CLOCK_MHZ, "device/tile0/gt0/freq0/act_freq"},
    {CLOCK_MHZ, "gt_act_freq_mhz"},
    {TEMPERATURE_C, "temp2_input"},
    {TEMPERATURE_C, "temp1_input"},
    {POWER_LIMIT_W, "power1_max"},
    {POWER_LIMIT_W, "power1_cap"},
    {POWER_LIMIT_W, "power2_max"},
};

static const char *folder_of(const struct intel_meter *meter, enum quantity quantity)
{
    return quantity == CLOCK_MHZ ? meter->card : meter->hwmon;
}

static double read_status(const struct intel_meter *meter, enum quantity quantity)
{
    double value = sysfs_read_number(folder_of(meter, quantity), meter->status_files[quantity]);
    if (quantity == POWER_LIMIT_W) /* 0 is no limit */
        return value > 0 ? value / 1e6 : NAN;
    return quantity == TEMPERATURE_C ? value / 1e3 : value;
}

static double read_counter_j(struct intel_meter *meter)
{
    double counter_uj = sysfs_read_number(meter->hwmon, meter->counter_file);
    if (counter_uj >= 0)
        return fmod(counter_uj, COUNTER_RANGE_J * 1e6) / 1e6;
    if (counter_uj < 0)
        errno = EBADMSG;
    sysfs_failure(meter->hwmon, meter->counter_file, &meter->cause);
    return NAN;
}

void intel_describe_counter(struct channel *channel)
{
    channel->quantities |= BIT(COUNTER_J);
    channel->counter_period_s = COUNTER_PERIOD_S;
    channel->counter_range_j = COUNTER_RANGE_J;
}

void intel_describe_status(struct intel_meter *meter, struct channel *channel)
{
    for (size_t i = 0; i < COUNT_OF(status_files); i++) {
        enum quantity quantity = status_files[i].quantity;
        if (!meter->status_files[quantity] &&
            sysfs_exists(folder_of(meter, quantity), status_files[i].file)) {
            meter->status_files[quantity] = status_files[i].file;
            channel->quantities |= BIT(quantity);
        }
    }
    if (!pci_is_suspended(meter->device))
        channel->rated_power_w = fmax(sysfs_read_number(meter->hwmon, "power1_rated_max"), 0) / 1e6;
}

const char *intel_read(void *device, unsigned wanted, struct sample *sample)
{
    struct intel_meter *meter = device;
    bool suspended = pci_is_suspended(meter->device);
    FOR_EACH_QUANTITY (quantity, wanted & STATUS_QUANTITIES)
        sample_set(sample, quantity, suspended ? NAN : read_status(meter, quantity));
    if (!(wanted & BIT(COUNTER_J)))
        return NULL;
    double counter_j = suspended ? NAN : read_counter_j(meter);
    sample_set(sample, COUNTER_J, counter_j);
    if (suspended)
        return SUSPENDED_CAUSE;
    return isnan(counter_j) ? meter->cause.message : NULL;
}

bool intel_read_use(void *device, struct device_use *use)
{
    struct intel_meter *meter = device;
    return !pci_is_suspended(meter->device) &&
           drm_clients_add_use(&meter->drm_clients, monotonic_ns(), use);
}
