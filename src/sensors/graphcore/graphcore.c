/* Graphcore IPUs, through gc-inventory: Graphcore documents no C interface. */
#include "sensors/source.h"

#include "base/clock.h"
#include "sensors/graphcore/attributes.h"
#include "sensors/pci.h"
#include "sensors/subprocess.h"

#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PROGRAM "gc-inventory"
#define TIMEOUT_S 10.0
#define STEP_S 1.0
#define FRESH_S 0.25 /* one run of the program serves every channel of a round */
#define IPU_QUANTITIES                                                                             \
    (BIT(POWER_W) | BIT(CLOCK_MHZ) | BIT(TEMPERATURE_C) | BIT(UTILISATION_PERCENT))

struct tool_output {
    char program[PATH_MAX];
    pthread_mutex_t lock;
    int64_t time_ns;
    bool succeeded;
    struct ipus ipus;
    struct error failure;
};

struct device {
    struct tool_output *output;
    struct ipu identity;
    bool whole_board; /* its power is the board's */
    struct error cause;
};

static void refresh(struct tool_output *output)
{
    struct subprocess_result result;
    output->succeeded =
        subprocess_run(PROGRAM, (const char *[]){output->program, NULL}, NULL, TIMEOUT_S, &result);
    output->failure = result.failure;
    graphcore_parse(output->succeeded ? text_string(&result.output) : "", &output->ipus);
    output->time_ns = monotonic_ns();
    text_free(&result.output);
}

static bool on_same_board(const struct ipu *one, const struct ipu *other)
{
    return strcmp(one->board_serial, other->board_serial) == 0;
}

/* Any one of a board's IPUs may report its power. False if the device is no longer listed. */
static bool look_up(const struct device *device, double *values, int32_t *holder_pid)
{
    const struct ipus *ipus = &device->output->ipus;
    bool listed = false;
    for (size_t i = 0; i < ipus->list.count; i++) {
        const struct ipu *ipu = &ipus->list.items[i];
        if (!on_same_board(ipu, &device->identity))
            continue;
        if (device->whole_board && isnan(values[POWER_W]))
            values[POWER_W] = ipu->board_power_w;
        if (ipu->board_index != device->identity.board_index)
            continue;
        listed = true;
        *holder_pid = ipu->holder_pid;
        if (!device->whole_board)
            values[POWER_W] = ipu->power_w;
        values[CLOCK_MHZ] = ipu->clock_mhz;
        values[TEMPERATURE_C] = ipu->temperature_c;
        values[UTILISATION_PERCENT] = ipu->utilisation_percent;
    }
    return listed;
}

static const char *graphcore_read(void *self, unsigned wanted, struct sample *sample)
{
    struct device *device = self;
    struct tool_output *output = device->output;
    double values[QUANTITY_COUNT];
    for (size_t i = 0; i < QUANTITY_COUNT; i++)
        values[i] = NAN;

    pthread_mutex_lock(&output->lock);
    if (monotonic_ns() - output->time_ns > s_to_ns(FRESH_S))
        refresh(output);
    if (!output->succeeded)
        device->cause = output->failure;
    else if (!look_up(device, values, &sample->holder_pid))
        fail(&device->cause, PROGRAM " no longer lists this IPU");
    else
        fail(&device->cause, PROGRAM " gives N/A, as it does unless a program that was started "
                                     "with GCDA_MONITOR=1 is using the IPU");
    pthread_mutex_unlock(&output->lock);

    FOR_EACH_QUANTITY (quantity, wanted)
        sample_set(sample, quantity, values[quantity]);
    return (wanted & BIT(POWER_W)) && isnan(values[POWER_W]) ? device->cause.message : NULL;
}

static struct sensor *add_device(struct discovery *found, const struct ipu *ipu, enum kind kind,
                                 bool whole_board)
{
    struct sensor *sensor = discovery_add_device(found, kind, sizeof(struct device));
    if (!sensor)
        return NULL;
    *(struct device *)sensor->device =
        (struct device){.output = found->state, .identity = *ipu, .whole_board = whole_board};
    sensor->min_step_s = STEP_S;
    sensor->channel.remote = ipu->on_fabric;
    sensor->channel.quantities = kind == KIND_IPU ? IPU_QUANTITIES : BIT(POWER_W);
    return sensor;
}

static size_t count_on_board(const struct ipu *ipus, size_t count, const struct ipu *ipu)
{
    size_t on_board = 0;
    for (size_t i = 0; i < count; i++)
        on_board += on_same_board(&ipus[i], ipu);
    return on_board;
}

static void add_board(struct discovery *found, const struct ipus *ipus, const struct ipu *first)
{
    struct sensor *sensor = add_device(found, first, KIND_MODULE, true);
    if (!sensor)
        return;
    struct channel *channel = &sensor->channel;
    snprintf(channel->id, sizeof channel->id, "graphcore:%d:board", first->id);
    snprintf(channel->uid, sizeof channel->uid, "IPU-%s", first->board_serial);
    snprintf(channel->name, sizeof channel->name, "Graphcore %s board", first->board_type);
    channel->shared = count_on_board(ipus->list.items, ipus->list.count, first) < 2;
}

/* A C600 card has one IPU, and shows only the board's power. Other boards have two. */
static void add_ipu(struct discovery *found, const struct ipus *ipus, size_t index)
{
    const struct ipu *ipu = &ipus->list.items[index];
    bool alone = strcmp(ipu->board_type, "C600") == 0;
    if (!alone && count_on_board(ipus->list.items, index, ipu) == 0)
        add_board(found, ipus, ipu);
    struct sensor *sensor = add_device(found, ipu, KIND_IPU, alone);
    if (!sensor)
        return;
    struct channel *channel = &sensor->channel;
    snprintf(channel->id, sizeof channel->id, "graphcore:%d", ipu->id);
    snprintf(channel->uid, sizeof channel->uid, "IPU-%s-%d", ipu->board_serial, ipu->board_index);
    snprintf(channel->name, sizeof channel->name, "Graphcore %s IPU", ipu->board_type);
    if (!alone)
        snprintf(channel->parent_uid, sizeof channel->parent_uid, "IPU-%s", ipu->board_serial);
    discovery_add_visible(found, found->sensors.count - 1);
}

static bool is_repeat(const struct ipus *ipus, size_t index)
{
    const struct ipu *ipu = &ipus->list.items[index];
    for (const struct ipu *earlier = ipus->list.items; earlier < ipu; earlier++)
        if (on_same_board(earlier, ipu) && earlier->board_index == ipu->board_index)
            return true;
    return false;
}

static void graphcore_open(struct discovery *found)
{
    char program[PATH_MAX];
    struct tool_output *output =
        find_program(PROGRAM, program, sizeof program) ? calloc(1, sizeof *output) : NULL;
    if (!output) {
        discovery_set_absent(found, "Graphcore's " PROGRAM " is not on the PATH",
                             "On a machine with IPUs, source the Poplar SDK's enable.sh first.");
        return;
    }
    found->state = output;
    COPY_STRING(output->program, program);
    pthread_mutex_init(&output->lock, NULL);
    refresh(output);
    for (size_t i = 0; i < output->ipus.list.count; i++)
        if (!is_repeat(&output->ipus, i))
            add_ipu(found, &output->ipus, i);
    if (found->sensors.count > 0)
        return;
    fail(&found->reason, "%s",
         output->succeeded ? PROGRAM " lists no IPU" : output->failure.message);
    fail(&found->remedy, "Run " PROGRAM " by hand. IPU-Machines need an active partition.");
    if (!output->succeeded)
        notes_add(&found->notes, NOTE_SOURCE_FAILED, "IPUs are left out: %s. %s",
                  found->reason.message, found->remedy.message);
}

static void graphcore_close(struct discovery *found)
{
    struct tool_output *output = found->state;
    discovery_free_devices(found);
    if (!output)
        return;
    pthread_mutex_destroy(&output->lock);
    free(output->ipus.list.items);
    free(output);
}

const struct source graphcore_source = {
    .name = "graphcore",
    .kind = KIND_IPU,
    .pci_vendor = PCI_VENDOR_GRAPHCORE,
    .read_timeout_s = TIMEOUT_S,
    .job_variable = "GCDA_MONITOR=1",
    .open = graphcore_open,
    .read = graphcore_read,
    .close = graphcore_close,
};
