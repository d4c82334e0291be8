/* One energy counter of the i915 or xe driver: a card's, its package's or a tile's. */
#pragma once

#include "sensors/drm/clients.h"
#include "sensors/source.h"

#include <limits.h>

struct intel_meter {
    char card[PATH_MAX]; /* class/drm/cardN */
    char device[PATH_MAX];
    char hwmon[PATH_MAX];
    const char *counter_file;
    const char *status_files[QUANTITY_COUNT]; /* NULL where it has none */
    struct error cause;
    struct drm_clients drm_clients; /* a whole card's: fdinfo does not tell its parts apart */
};

void intel_describe_counter(struct channel *channel);
/* Fills in `status_files`. Like a read, it wakes no suspended GPU. */
void intel_describe_status(struct intel_meter *meter, struct channel *channel);

/* As `read` in struct source. */
const char *intel_read(void *device, unsigned wanted, struct sample *sample);
/* As `read_use` there. */
bool intel_read_use(void *device, struct device_use *use);
