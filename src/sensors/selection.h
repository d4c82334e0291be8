/* Which of an inventory's sources and sensors a job measures. */
#pragma once

#include "sensors/inventory_state.h"

/* Gives BIT(i) for each all_sources[i] that is asked for, or for all if none is named. */
bool parse_sources(const struct selection *selection, unsigned *sources, struct error *error);
unsigned estimate_bit(void);

/* Fails if a source that was asked for has no sensor. */
bool check_present(const struct inventory *inventory, const struct selection *selection,
                   struct error *error);
void note_if_absent(struct inventory *inventory, const struct driver *driver);

/* Sets `selected` on the entries, and `foreign` on what belongs to other jobs' accelerators. */
bool select_devices(struct inventory *inventory, const struct selection *selection,
                    struct error *error);
/* Whether a selected sensor, readable or not, can go into the job's total. */
bool has_own_sensor(const struct inventory *inventory);
/* Fails unless such a sensor can be read. */
bool check_measured(const struct inventory *inventory, struct error *error);

/* The devices that a job is given, as against those that it shares with the whole node. */
bool is_assignable(const struct inventory_entry *entry);
/* The entry that contains this one, or NULL. */
struct inventory_entry *parent_entry(const struct inventory *inventory,
                                     const struct inventory_entry *entry);
