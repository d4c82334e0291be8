/* Works out a log's layout from its head. */
#pragma once

#include "formats/logs/layout/layout.h"
#include "formats/logs/options.h"

/* Free the layout even if this fails. */
bool find_layout(struct scanner *scanner, const struct import_options *options,
                 struct log_layout *layout);

/* The steps of find_layout(), in order. */
bool find_header(struct scanner *scanner, struct log_layout *layout);
bool guess_columns(struct scanner *scanner, struct log_layout *layout);
bool find_time_columns(struct scanner *scanner, const struct import_options *options,
                       struct log_layout *layout);
bool find_sensors(struct scanner *scanner, struct log_layout *layout);

/* If the scanner's row names a column of power or energy, a hash of its names. Otherwise 0. */
uint64_t hash_header(const struct scanner *scanner);
