#include "sensors/graphcore/attributes.h"

#include "base/number.h"
#include "base/text.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#define BLANKS " \t\r"

/* "12.6 W" and "1330MHz". The unit shows that the number is whole. */
static double parse_with_unit(const char *value, const char *unit)
{
    double number;
    if (!scan_decimal(&value, &number))
        return NAN;
    return strcmp(value + strspn(value, BLANKS), unit) == 0 ? number : NAN;
}

static double parse_power_w(const char *value)
{
    double power_w = parse_with_unit(value, "W");
    return power_w > 0 ? power_w : NAN;
}

static int parse_index(const char *value)
{
    int64_t index;
    return parse_integer(value, &index) && index >= 0 && index < INT_MAX ? (int)index : -1;
}

static void take_attribute(struct ipu *ipu, const char *key, const char *value)
{
    if (strcmp(value, "N/A") == 0)
        return;
    if (strcmp(key, "target") == 0) {
        ipu->on_fabric = strcmp(value, "Fabric") == 0;
        if (strcmp(value, "Multi") == 0)
            ipu->id = -1;
    } else if (strcmp(key, "board serial number") == 0) {
        COPY_STRING(ipu->board_serial, value);
    } else if (strcmp(key, "board type") == 0) {
        COPY_STRING(ipu->board_type, value);
    } else if (strcmp(key, "board ipu index") == 0) {
        ipu->board_index = parse_index(value);
    } else if (strcmp(key, "user process id") == 0) {
        ipu->holder_pid = parse_index(value);
    } else if (strcmp(key, "ipu power") == 0) {
        ipu->power_w = parse_power_w(value);
    } else if (strcmp(key, "total board power") == 0) {
        ipu->board_power_w = parse_power_w(value);
    } else if (strcmp(key, "clock") == 0) {
        ipu->clock_mhz = parse_with_unit(value, "MHz");
    } else if (strcmp(key, "average die temp") == 0) {
        ipu->temperature_c = parse_with_unit(value, "C");
    } else if (strcmp(key, "ipu utilisation") == 0) {
        ipu->utilisation_percent = parse_with_unit(value, "%");
    }
}

static struct ipu blank_ipu(int id)
{
    return (struct ipu){.id = id,
                        .power_w = NAN,
                        .board_power_w = NAN,
                        .clock_mhz = NAN,
                        .temperature_c = NAN,
                        .utilisation_percent = NAN};
}

static void finish_ipu(const struct ipu *ipu, struct ipus *ipus)
{
    if (ipu->id < 0 || !ipu->board_serial[0] || ipu->board_index < 0)
        return;
    struct ipu *slot = LIST_ADD(&ipus->list);
    if (slot)
        *slot = *ipu;
}

static const char *trim(char *string)
{
    size_t length = strlen(string);
    while (length > 0 && strchr(BLANKS, string[length - 1]))
        string[--length] = '\0';
    return string + strspn(string, BLANKS);
}

void graphcore_parse(const char *text, struct ipus *ipus)
{
    struct ipu ipu = blank_ipu(-1);
    ipus->list.count = 0;
    /* A last line with no newline was cut short. */
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        char line[160] = "";
        if ((size_t)(end - text) >= sizeof line)
            continue;
        memcpy(line, text, (size_t)(end - text));
        char *colon = strchr(line, ':');
        if (!colon)
            continue;
        *colon = '\0';
        const char *key = trim(line);
        const char *value = trim(colon + 1);
        if (strcmp(key, "id") == 0) {
            finish_ipu(&ipu, ipus);
            ipu = blank_ipu(parse_index(value));
        } else {
            take_attribute(&ipu, key, value);
        }
    }
    finish_ipu(&ipu, ipus);
}
