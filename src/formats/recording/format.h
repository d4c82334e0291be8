/* What the writer and the parser of recordings share. See docs/reference/formats.md. */
#pragma once

#include "model/event.h"

#include <stddef.h>

#define RECORDING_MAGIC "joules-recording"
#define RECORDING_VERSION 2
#define RECORDING_SUFFIX ".joules"
#define RECORDING_MAX_LINE_BYTES (1 << 20)

#define VALUE_DECIMALS 6

enum field_type {
    FIELD_STRING,
    FIELD_FLAG,
    FIELD_INT,
    FIELD_COUNT, /* an int that is left out where it is 0 */
    FIELD_INT64,
    FIELD_DECIMAL,
    FIELD_FIGURE, /* a double of either sign, which is left out where it is NaN */
    FIELD_KIND,
};

/* One key=value of a line, and where it lives in a struct. */
struct field {
    const char *key;
    enum field_type type;
    size_t offset, size;
};

/* Each ends with a NULL key. */
extern const struct field origin_fields[];
extern const struct field channel_fields[];
extern const struct field use_fields[];
extern const struct field trial_fields[];
extern const struct field tuning_fields[];

/* A sample's line leaves out what this remembers, so both sides keep one. Zeroed at first. */
struct sample_context {
    int64_t time_us;
    int next_channel_index;
    double values[MAX_CHANNELS][QUANTITY_COUNT];
};

/*
 * Format 2 gives a value as a whole number of milliwatts, microjoules or units of status more than
 * the previous one. Few sensors are finer, but not every value can be reached so.
 */
double difference_between(enum quantity quantity, double previous, double value);
double add_difference(enum quantity quantity, double previous, double difference);

/* Adds a reading's line, or a clock's, to the sum that the next `check` line gives. */
uint32_t checksum_with(uint32_t checksum, const char *line);

/* Rounds a sample to what a recording can hold, so that a replay gives the live figures. */
void sample_round(struct sample *sample);
