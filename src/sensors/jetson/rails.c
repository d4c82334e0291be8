#include "sensors/jetson/rails.h"

#include "base/text.h"
#include "sensors/sysfs.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* The driver's further inputs are shunt voltages and sums. */
#define INA3221_RAILS 3

typedef void chip_reader(const char *folder, struct jetson_rails *rails);

static void add_if_labelled(struct jetson_rails *rails, struct jetson_rail *rail,
                            const char *folder, const char *label_file)
{
    COPY_STRING(rail->folder, folder);
    if (sysfs_read_text(folder, label_file, rail->label, sizeof rail->label))
        (void)LIST_APPEND(&rails->list, *rail);
}

/* Millivolts and milliamperes. */
static void add_ina3221(const char *folder, struct jetson_rails *rails)
{
    double period_s = fmax(sysfs_read_number(folder, "update_interval"), 0) / 1e3;
    for (int number = 1; number <= INA3221_RAILS; number++) {
        struct jetson_rail rail = {.unit_w = 1e-6, .period_s = period_s};
        char label_file[24];
        snprintf(label_file, sizeof label_file, "in%d_label", number);
        snprintf(rail.files[0], sizeof rail.files[0], "in%d_input", number);
        snprintf(rail.files[1], sizeof rail.files[1], "curr%d_input", number);
        add_if_labelled(rails, &rail, folder, label_file);
    }
}

/* NVIDIA's own driver, up to JetPack 4: milliwatts. */
static void add_ina3221x(const char *folder, struct jetson_rails *rails)
{
    for (int number = 0; number < INA3221_RAILS; number++) {
        struct jetson_rail rail = {.unit_w = 1e-3};
        char label_file[24];
        snprintf(label_file, sizeof label_file, "rail_name_%d", number);
        snprintf(rail.files[0], sizeof rail.files[0], "in_power%d_input", number);
        add_if_labelled(rails, &rail, folder, label_file);
    }
}

/* Microwatts. It may have no label, so it is taken for the input only beside Thor's own rails. */
static void add_ina238(const char *folder, struct jetson_rails *rails)
{
    struct jetson_rail rail = {.files = {"power1_input"}, .unit_w = 1e-6};
    COPY_STRING(rail.folder, folder);
    if (!sysfs_read_text(folder, "label", rail.label, sizeof rail.label))
        COPY_STRING(rail.label, "VIN");
    if (jetson_rail_named(rails, "VDD_CPU_SOC_MSS"))
        (void)LIST_APPEND(&rails->list, rail);
}

static void add_chips(const char *pattern, chip_reader *add_chip, struct jetson_rails *rails)
{
    glob_t chips;
    sysfs_find(pattern, &chips);
    for (size_t i = 0; i < chips.gl_pathc; i++)
        add_chip(chips.gl_pathv[i], rails);
    globfree(&chips);
}

void jetson_find_rails(struct jetson_rails *rails)
{
    add_chips("bus/i2c/drivers/ina3221/*/hwmon/hwmon*", add_ina3221, rails);
    add_chips("bus/i2c/drivers/ina3221x/*/iio[:_]device*", add_ina3221x, rails);
    add_chips("bus/i2c/drivers/ina238/*/hwmon/hwmon*", add_ina238, rails);
}

const struct jetson_rail *jetson_rail_named(const struct jetson_rails *rails, const char *label)
{
    for (size_t i = 0; i < rails->list.count; i++)
        if (strcmp(rails->list.items[i].label, label) == 0)
            return &rails->list.items[i];
    return NULL;
}

double jetson_rail_power_w(const struct jetson_rail *rail, struct error *cause)
{
    double power_w = rail->unit_w;
    for (size_t i = 0; i < COUNT_OF(rail->files) && rail->files[i][0]; i++) {
        power_w *= sysfs_read_number(rail->folder, rail->files[i]);
        if (isnan(power_w)) {
            sysfs_failure(rail->folder, rail->files[i], cause);
            return NAN;
        }
    }
    /* The current of a rail that is off wanders about zero. */
    return fmax(power_w, 0);
}
