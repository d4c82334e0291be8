/* The node's power, from its BMC: DCMI's power reading, through ipmitool or FreeIPMI. */
#include "sensors/command_meter.h"

#include "base/number.h"
#include "sensors/sysfs.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#define TIMEOUT_S 5.0

static const struct tool {
    const char *name, *arguments[3];
} tools[] = {
    {"ipmitool", {"dcmi", "power", "reading"}},
    {"ipmi-dcmi", {"--get-system-power-statistics"}},
};

/* What follows the colon in ipmitool's line or FreeIPMI's, or NULL. */
static const char *value_of(const char *output, const char *ipmitool_key, const char *freeipmi_key)
{
    const char *line = strstr(output, ipmitool_key);
    if (!line)
        line = strstr(output, freeipmi_key);
    const char *end = line ? line + strcspn(line, ":\n") : NULL;
    return end && *end == ':' ? end + 1 + strspn(end + 1, " \t") : NULL;
}

/* The reading of now. The BMC chooses the period of the others, which may be a month. */
static double parse_w(const char *output, struct error *cause)
{
    const char *state = value_of(output, "Power reading state is", "Power Measurement");
    const char *value = value_of(output, "Instantaneous power reading", "Current Power");
    double power_w;
    if (state && strncasecmp(state, "activ", strlen("activ")) != 0)
        fail(cause, "the BMC says that it is not measuring power");
    else if (value && scan_decimal(&value, &power_w) && strncasecmp(value, " W", 2) == 0)
        return power_w;
    else
        fail(cause, "the BMC's answer has no power reading");
    return NAN;
}

static bool try_tool(const struct tool *tool, struct discovery *found)
{
    struct command_meter meter = {.name = tool->name, .timeout_s = TIMEOUT_S, .parse_w = parse_w};
    memcpy(meter.arguments, tool->arguments, sizeof tool->arguments);
    if (!find_program(tool->name, meter.program, sizeof meter.program))
        return false;
    if (!command_meter_run(&meter)) {
        discovery_set_absent(found, meter.cause.message,
                             "It needs /dev/ipmi0, which is normally root's, and a BMC that "
                             "supports DCMI. For Redfish, use --meter-command.");
        return meter.took_s >= TIMEOUT_S; /* the other tool would wait for the same BMC */
    }
    struct sensor *sensor = command_meter_add(found, &meter, "ipmi:node");
    if (sensor) {
        sensor->reach = REACH_SUPPLY;
        COPY_STRING(sensor->channel.name, "Whole node (BMC)");
    }
    return true;
}

static void ipmi_open(struct discovery *found)
{
    /* With no driver, FreeIPMI would look for a BMC by writing to I/O ports. */
    if (!found->request.named && !sysfs_has("class/ipmi/ipmi*")) {
        discovery_set_absent(found, "there is no BMC in /sys/class/ipmi",
                             "On a server, load the ipmi_si and ipmi_devintf modules.");
        return;
    }
    discovery_set_absent(found, "neither ipmitool nor FreeIPMI's ipmi-dcmi is on the PATH",
                         "Install one of them.");
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        if (try_tool(&tools[i], found))
            return;
}

const struct source ipmi_source = {
    .name = "ipmi",
    .kind = KIND_NODE,
    .read_timeout_s = TIMEOUT_S,
    .open = ipmi_open,
    .read = command_meter_read,
    .close = discovery_free_devices,
};
