#include "sensors/amd/gpu.h"

#include "base/text.h"
#include "sensors/pci.h"
#include "sensors/sysfs.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define TABLE_FILE "gpu_metrics"
#define DRIVER_CACHE_S 0.001
/* As reported of an MI210, whose counter has no such lag. */
#define MI200_POWER_LAG_S 1.8
#define FIRST_INSTINCT_ONLY_CONTENT 4 /* of gpu_metrics 1.N */
#define TABLE_QUANTITIES                                                                           \
    (BIT(COUNTER_J) | BIT(CLOCK_MHZ) | BIT(MEMORY_CLOCK_MHZ) | BIT(TEMPERATURE_C) |                \
     BIT(THROTTLE_BITS))

/* Where a status quantity is found when the table lacks it. */
struct amd_status_file {
    const char *folder, *file;
    double per_unit;
};

static struct amd_status_file status_file(const struct amd_gpu *gpu, enum quantity quantity)
{
    switch (quantity) {
    case CLOCK_MHZ:
        return (struct amd_status_file){gpu->hwmon, "freq1_input", 1e6};
    case MEMORY_CLOCK_MHZ:
        return (struct amd_status_file){gpu->hwmon, "freq2_input", 1e6};
    case TEMPERATURE_C:
        return (struct amd_status_file){gpu->hwmon, gpu->temperature_file, 1e3};
    case UTILISATION_PERCENT:
        return (struct amd_status_file){gpu->folder, "gpu_busy_percent", 1};
    case MEMORY_USED_MIB:
        return (struct amd_status_file){gpu->folder, "mem_info_vram_used", 1024.0 * 1024};
    case POWER_LIMIT_W:
    default:
        return (struct amd_status_file){gpu->hwmon, "power1_cap", 1e6};
    }
}

/* Sets errno unless it gives TABLE_READ. */
static enum amd_table read_table(const char *folder, struct amd_metrics *metrics)
{
    uint8_t bytes[AMD_METRICS_MAX_BYTES];
    long length = sysfs_read_bytes(folder, TABLE_FILE, bytes, sizeof bytes);
    if (length >= 0)
        errno = length == 0 ? ENODATA : EBADMSG;
    return amd_metrics_parse(bytes, length > 0 ? (size_t)length : 0, metrics);
}

static double read_value(struct amd_gpu *gpu, const struct amd_metrics *table,
                         enum quantity quantity)
{
    if (quantity == POWER_W && gpu->power_file)
        return sysfs_read_power_w(gpu->hwmon, gpu->power_file, &gpu->cause);
    if (quantity == POWER_W)
        return table->power_w > 0 ? table->power_w : NAN;
    if (quantity == COUNTER_J)
        return table->counter_j;
    if (quantity == THROTTLE_BITS)
        return amd_throttle_bits(&gpu->throttle, table);
    if (quantity == MEMORY_CLOCK_MHZ && !isnan(table->memory_clock_mhz))
        return table->memory_clock_mhz;
    if (quantity == TEMPERATURE_C && !isnan(table->temperature_c))
        return table->temperature_c;
    struct amd_status_file source = status_file(gpu, quantity);
    double value = sysfs_read_number(source.folder, source.file) / source.per_unit;
    /* An RX 7600S's table holds 1200 MHz while its clock is stopped, so hwmon comes first. */
    return quantity == CLOCK_MHZ && isnan(value) ? table->clock_mhz : value;
}

const char *amd_gpu_read(void *device, unsigned wanted, struct sample *sample)
{
    struct amd_gpu *gpu = device;
    bool suspended = pci_is_suspended(gpu->folder);
    COPY_STRING(gpu->cause.message,
                suspended ? SUSPENDED_CAUSE : "the firmware left its reading unfilled");
    struct amd_metrics table = amd_metrics_blank();
    bool needs_table = wanted & (TABLE_QUANTITIES | (gpu->power_file ? 0 : BIT(POWER_W)));
    if (gpu->has_table && needs_table && !suspended &&
        read_table(gpu->folder, &table) != TABLE_READ)
        sysfs_failure(gpu->folder, TABLE_FILE, &gpu->cause);

    bool failed = false;
    FOR_EACH_QUANTITY (quantity, wanted) {
        double value = suspended ? NAN : read_value(gpu, &table, quantity);
        sample_set(sample, quantity, value);
        failed |= isnan(value) && (BIT(quantity) & ENERGY_QUANTITIES);
    }
    return failed ? gpu->cause.message : NULL;
}

static void find_hwmon(struct amd_gpu *gpu)
{
    glob_t hwmons;
    sysfs_find_below(gpu->folder, "hwmon/hwmon*", &hwmons);
    COPY_STRING(gpu->hwmon, hwmons.gl_pathc > 0 ? hwmons.gl_pathv[0] : gpu->folder);
    globfree(&hwmons);
    /* The second is the junction, which the table calls the hotspot. */
    gpu->temperature_file = sysfs_exists(gpu->hwmon, "temp2_input") ? "temp2_input" : "temp1_input";
    /* The driver gives the northbridge's voltage for Ryzen's graphics alone. */
    gpu->is_consumer_apu = sysfs_text_is(gpu->hwmon, "in1_label", "vddnb");
}

/* MI100 and MI200 have only the first, MI300 only the second; some drivers list one that fails. */
static const char *find_power_file(struct amd_gpu *gpu, bool must_read)
{
    static const char *const files[] = {"power1_average", "power1_input"};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (must_read ? !isnan(sysfs_read_power_w(gpu->hwmon, files[i], &gpu->cause))
                      : sysfs_exists(gpu->hwmon, files[i]))
            return files[i];
    return NULL;
}

static void probe_table(struct amd_gpu *gpu, struct sensor *sensor, struct amd_metrics *table)
{
    enum amd_table outcome = read_table(gpu->folder, table);
    gpu->has_table = outcome == TABLE_READ;
    gpu->is_consumer_apu |= outcome == TABLE_UNKNOWN && (table->format == 2 || table->format == 3);
    if (outcome == TABLE_DAMAGED && errno != ENOENT)
        notes_add(&sensor->notes, NOTE_METRICS_UNREADABLE,
                  "%s, so the energy counter is not used and the energy comes from hwmon power.",
                  sysfs_failure(gpu->folder, TABLE_FILE, &gpu->cause));
    if (outcome == TABLE_UNKNOWN && !gpu->is_consumer_apu)
        notes_add(&sensor->notes, NOTE_METRICS_UNKNOWN,
                  "joules does not know version %u.%u of gpu_metrics, so the energy comes from "
                  "hwmon power. A newer joules may know it.",
                  table->format, table->content);
}

static unsigned probe_status(struct amd_gpu *gpu, const struct amd_metrics *table, bool suspended)
{
    unsigned quantities = 0;
    for (enum quantity quantity = CLOCK_MHZ; quantity <= POWER_LIMIT_W; quantity++) {
        struct amd_status_file source = status_file(gpu, quantity);
        if (suspended ? sysfs_exists(source.folder, source.file)
                      : !isnan(read_value(gpu, table, quantity)))
            quantities |= BIT(quantity);
    }
    if (amd_throttle_is_reported(table)) {
        amd_throttle_bits(&gpu->throttle, table); /* the first read measures from here */
        quantities |= BIT(THROTTLE_BITS);
    }
    return quantities;
}

/* AMD gives the unit for Instinct alone. One RX 6900 XT's count would make sense in millijoules. */
static bool knows_counter_unit(const struct amd_gpu *gpu, const struct amd_metrics *table)
{
    return gpu->family >= AMD_MI100 || table->content >= FIRST_INSTINCT_ONLY_CONTENT;
}

static void describe_counter(const struct amd_gpu *gpu, const struct amd_metrics *table,
                             struct channel *channel)
{
    /* RDNA3 and RDNA4 have no counter, and leave 0 in its place. */
    if (!(table->counter_j > 0) || !knows_counter_unit(gpu, table))
        return;
    channel->quantities |= BIT(COUNTER_J);
    channel->counter_period_s = DRIVER_CACHE_S;
    /* Before MI200, the firmware counts in 32 bits, however wide the field. */
    const double range_32_bits_j = 0x1p32 * AMD_ENERGY_UNIT_J;
    if (table->counter_j < range_32_bits_j && (gpu->family == AMD_MI100 || table->content == 0))
        channel->counter_range_j = range_32_bits_j;
}

void amd_gpu_probe(struct amd_gpu *gpu, struct sensor *sensor)
{
    struct channel *channel = &sensor->channel;
    struct amd_metrics table = amd_metrics_blank();
    gpu->throttle.ignores_hotspot = gpu->family == AMD_RDNA3_OR_LATER;
    find_hwmon(gpu);
    bool suspended = pci_is_suspended(gpu->folder);
    if (!suspended) {
        probe_table(gpu, sensor, &table);
        gpu->power_file = find_power_file(gpu, true);
        channel->rated_power_w = fmax(sysfs_read_number(gpu->hwmon, "power1_cap_max"), 0) / 1e6;
    }
    if (!gpu->power_file && !(table.power_w > 0))
        gpu->power_file = find_power_file(gpu, false);

    channel->quantities = gpu->power_file || table.power_w > 0 ? BIT(POWER_W) : 0;
    if (gpu->family == AMD_MI210 || gpu->family == AMD_MI250)
        channel->power_lag_s = MI200_POWER_LAG_S;
    describe_counter(gpu, &table, channel);
    channel->quantities |= probe_status(gpu, &table, suspended);
    channel->throttle_reasons = channel->quantities & BIT(THROTTLE_BITS) ? AMD_THROTTLE_REASONS : 0;
}

bool amd_gpu_is_silent(const char *folder)
{
    struct amd_gpu gpu = {0};
    struct amd_metrics table;
    COPY_STRING(gpu.folder, folder);
    if (pci_is_suspended(folder))
        return false;
    find_hwmon(&gpu);
    read_table(folder, &table);
    return !(table.power_w > 0) && !(table.counter_j > 0) && !find_power_file(&gpu, true);
}
