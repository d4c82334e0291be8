/* One reading of each quantity from NVML, in the channel's units. */
#include "sensors/nvidia/nvidia.h"

#include <math.h>

#define COUNTER_PERIOD_S 0.1
#define BYTES_PER_MIB (1024.0 * 1024.0)

/* Each sets *value, which means nothing unless it returns NV_SUCCESS. */
typedef nv_status reader(const struct nvidia_meter *meter, double *value);

static nv_status read_power_field(const struct nvidia_meter *meter, unsigned id, double *power_w)
{
    struct nv_field field = {.id = id, .scope = meter->scope};
    nv_status status = NV_CALL(meter->nvml, fields, meter->handle, 1, &field);
    if (status == NV_SUCCESS)
        status = field.status;
    if (field.type == NV_VALUE_TYPE_DOUBLE)
        *power_w = field.value.real / 1000;
    else if (field.type == NV_VALUE_TYPE_UNSIGNED_LONG ||
             field.type == NV_VALUE_TYPE_UNSIGNED_LONG_LONG)
        *power_w = (double)field.value.wide / 1000;
    else
        *power_w = field.value.narrow / 1000.0;
    /* A driver older than the field takes its number for a bad argument. */
    return status == NV_ERROR_INVALID_ARGUMENT ? NV_ERROR_NOT_SUPPORTED : status;
}

static nv_status read_power(const struct nvidia_meter *meter, double *power_w)
{
    if (meter->scope == NV_POWER_SCOPE_MODULE)
        return read_power_field(meter, NV_FI_DEV_POWER_AVERAGE, power_w);
    unsigned power_mw = 0;
    nv_status status = NV_CALL(meter->nvml, power_mw, meter->handle, &power_mw);
    *power_w = power_mw / 1000.0;
    return status;
}

static nv_status read_instant_power(const struct nvidia_meter *meter, double *power_w)
{
    return read_power_field(meter, NV_FI_DEV_POWER_INSTANT, power_w);
}

static nv_status read_counter(const struct nvidia_meter *meter, double *energy_j)
{
    unsigned long long energy_mj = 0;
    nv_status status = NV_CALL(meter->nvml, energy_mj, meter->handle, &energy_mj);
    *energy_j = (double)energy_mj / 1000;
    return status;
}

static nv_status read_clock(const struct nvidia_meter *meter, unsigned clock, double *clock_mhz)
{
    unsigned whole_mhz = 0;
    nv_status status = NV_CALL(meter->nvml, clock_mhz, meter->handle, clock, &whole_mhz);
    *clock_mhz = whole_mhz;
    return status;
}

static nv_status read_sm_clock(const struct nvidia_meter *meter, double *clock_mhz)
{
    return read_clock(meter, NV_CLOCK_SM, clock_mhz);
}

static nv_status read_memory_clock(const struct nvidia_meter *meter, double *clock_mhz)
{
    return read_clock(meter, NV_CLOCK_MEM, clock_mhz);
}

static nv_status read_temperature(const struct nvidia_meter *meter, double *celsius)
{
    struct nv_temperature temperature = {NV_TEMPERATURE_VERSION, NV_TEMPERATURE_GPU, 0};
    nv_status status = NV_CALL(meter->nvml, temperature, meter->handle, &temperature);
    *celsius = temperature.celsius;
    if (!nv_is_unsupported(status))
        return status;
    unsigned whole = 0;
    status = NV_CALL(meter->nvml, old_temperature, meter->handle, NV_TEMPERATURE_GPU, &whole);
    *celsius = whole;
    return status;
}

static nv_status read_utilisation(const struct nvidia_meter *meter, double *percent)
{
    struct nv_utilisation utilisation = {0};
    nv_status status = NV_CALL(meter->nvml, utilisation, meter->handle, &utilisation);
    *percent = utilisation.gpu_percent;
    return status;
}

static nv_status read_memory_used(const struct nvidia_meter *meter, double *used_mib)
{
    struct nv_memory memory = {0};
    nv_status status = NV_CALL(meter->nvml, memory, meter->handle, &memory);
    *used_mib = (double)memory.used_bytes / BYTES_PER_MIB;
    return status;
}

static nv_status read_power_limit(const struct nvidia_meter *meter, double *limit_w)
{
    unsigned limit_mw = 0;
    nv_status status = NV_CALL(meter->nvml, enforced_limit_mw, meter->handle, &limit_mw);
    if (nv_is_unsupported(status))
        status = NV_CALL(meter->nvml, limit_mw, meter->handle, &limit_mw);
    *limit_w = limit_mw / 1000.0;
    return status;
}

static nv_status read_throttle(const struct nvidia_meter *meter, double *bits)
{
    unsigned long long reasons = 0;
    nv_status status = NV_CALL(meter->nvml, reasons, meter->handle, &reasons);
    if (nv_is_unsupported(status))
        status = NV_CALL(meter->nvml, old_reasons, meter->handle, &reasons);
    *bits = (double)(reasons & ALL_THROTTLE_REASONS);
    return status;
}

static reader *const readers[QUANTITY_COUNT] = {
    [POWER_W] = read_power,
    [INSTANT_POWER_W] = read_instant_power,
    [COUNTER_J] = read_counter,
    [CLOCK_MHZ] = read_sm_clock,
    [MEMORY_CLOCK_MHZ] = read_memory_clock,
    [TEMPERATURE_C] = read_temperature,
    [UTILISATION_PERCENT] = read_utilisation,
    [MEMORY_USED_MIB] = read_memory_used,
    [POWER_LIMIT_W] = read_power_limit,
    [THROTTLE_BITS] = read_throttle,
};

unsigned nvidia_status_quantities(void)
{
    unsigned quantities = 0;
    FOR_EACH_QUANTITY (quantity, STATUS_QUANTITIES)
        quantities |= readers[quantity] ? BIT(quantity) : 0;
    return quantities;
}

nv_status nvidia_measure(struct nvidia_meter *meter, enum quantity quantity, double *value)
{
    nv_status status = NV_ERROR_NOT_SUPPORTED;
    if (!(meter->unsupported & BIT(quantity)))
        status = readers[quantity](meter, value);
    if (status == NV_SUCCESS) {
        meter->answered |= BIT(quantity);
        return status;
    }
    *value = NAN;
    /* A reading that has worked before is worth trying again, whatever the driver now says. */
    if (nv_is_unsupported(status) && (meter->answered & BIT(quantity)))
        return NV_ERROR_UNKNOWN;
    if (nv_is_unsupported(status))
        meter->unsupported |= BIT(quantity);
    return status;
}

nv_status nvidia_obstacle(const struct nvidia_meter *meter)
{
    if (meter->may_suspend && pci_is_suspended(meter->may_suspend))
        return NV_SUSPENDED;
    return nvml_is_inherited(meter->nvml) ? NV_FORKED : NV_SUCCESS;
}

const char *nvidia_read(void *device, unsigned wanted, struct sample *sample)
{
    struct nvidia_meter *meter = device;
    nv_status obstacle = nvidia_obstacle(meter);
    const char *cause = NULL;
    FOR_EACH_QUANTITY (quantity, wanted) {
        double value = NAN;
        nv_status status = obstacle ? obstacle : nvidia_measure(meter, quantity, &value);
        sample_set(sample, quantity, value);
        bool failed = status != NV_SUCCESS && !nv_is_unsupported(status);
        if (failed && !cause && (BIT(quantity) & ENERGY_QUANTITIES))
            cause = nv_cause(status);
    }
    return cause;
}

/* A failure that the driver cannot name may pass, and the reads will say if it does not. */
static bool may_work(nv_status status)
{
    return status == NV_SUCCESS || (!nv_is_unsupported(status) && !nv_is_lasting(status));
}

nv_status nvidia_probe_energy(struct channel *channel, struct nvidia_meter *meter, bool has_counter)
{
    double value;
    nv_status power = nvidia_measure(meter, POWER_W, &value);
    has_counter = has_counter && meter->nvml->energy_mj;
    if (has_counter && !may_work(power))
        has_counter = may_work(nvidia_measure(meter, COUNTER_J, &value));
    if (may_work(power)) {
        channel->quantities |= BIT(POWER_W);
        if (channel->instant.period_s > 0 && meter->nvml->fields)
            channel->quantities |= BIT(INSTANT_POWER_W);
    }
    if (has_counter) {
        channel->quantities |= BIT(COUNTER_J);
        channel->counter_period_s = COUNTER_PERIOD_S;
    }
    return channel->quantities ? NV_SUCCESS : power;
}
