/*
 * Any other meter of the node: a shell command of the user's that prints its watts. One that
 * becomes another user cannot be killed, so it needs its own limit: `sudo -n timeout 5 COMMAND`.
 */
#include "sensors/command_meter.h"

#include "base/names.h"
#include "base/number.h"

#include <math.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define NAME "the meter command"
#define TIMEOUT_S 10.0
#define BLANKS " \t\r\n"
#define SHOWN_BYTES 60

static bool is_watts(const char *rest)
{
    static const char *const units[] = {"", "W", "watt", "watts"};
    rest += strspn(rest, BLANKS);
    size_t length = strcspn(rest, BLANKS);
    if (rest[length + strspn(rest + length, BLANKS)] != '\0')
        return false;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strlen(units[i]) == length && strncasecmp(rest, units[i], length) == 0)
            return true;
    return false;
}

/* Anything more could be a second supply, another unit or a decimal comma. None is guessed at. */
static double parse_w(const char *output, struct error *cause)
{
    output += strspn(output, BLANKS);
    const char *cursor = output;
    double power_w;
    if (scan_decimal(&cursor, &power_w) && is_watts(cursor))
        return power_w;
    size_t length = strcspn(output, "\r\n");
    bool has_more = length > SHOWN_BYTES || output[length + strspn(output + length, BLANKS)];
    char shown[SHOWN_BYTES + 1];
    copy_string(shown, length < sizeof shown ? length + 1 : sizeof shown, output);
    fail(cause, NAME " printed \"%s\"%s, where one number of watts is needed, such as 412.5", shown,
         has_more ? " and more" : "");
    return NAN;
}

static void meter_open(struct discovery *found)
{
    const char *command = found->request.meter_command;
    if (!command) {
        discovery_set_absent(
            found, "no --meter-command was given",
            "Give one that prints the node's watts, from Redfish or a power strip.");
        return;
    }
    struct command_meter meter = {
        NAME, "/bin/sh", {"-c", command}, .timeout_s = TIMEOUT_S, .parse_w = parse_w};
    if (!getcwd(meter.folder, sizeof meter.folder))
        meter.folder[0] = '\0';
    bool failed = !found->request.meter_from_outer_run && !command_meter_run(&meter);
    if (meter.is_missing) {
        discovery_set_absent(found, meter.cause.message, "Try it with sh -c.");
        return;
    }
    /* Any other failure may pass, as when every rank of a job asks one BMC at once. */
    struct sensor *sensor = command_meter_add(found, &meter, "meter:node");
    if (!sensor)
        return;
    sensor->reach = REACH_CHOSEN;
    sensor->method_tag = hash_string(command);
    sensor->from_outer_run = found->request.meter_from_outer_run;
    COPY_STRING(sensor->channel.name, "Whole node (meter command)");
    if (failed)
        notes_add(&sensor->notes, NOTE_READ_FAILED, "A read failed: %s.", meter.cause.message);
}

const struct source meter_source = {
    .name = "meter",
    .kind = KIND_NODE,
    .read_timeout_s = TIMEOUT_S,
    .open = meter_open,
    .read = command_meter_read,
    .close = discovery_free_devices,
};
