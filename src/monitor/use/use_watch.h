/*
 * A thread that reads who uses the devices, and that can be left behind, since a driver may hang.
 * With a NULL watch, no call does anything.
 */
#pragma once

#include "monitor/options.h"
#include "monitor/use/use_ring.h"

struct use_watch;

/* As job_identity_init(). The segment must stay until the last drain. NULL when memory runs out. */
struct use_watch *use_watch_new(const struct job_processes *processes, const char *run_variable,
                                struct shared_segment *segment, struct use_author self);
/* As job_identity_key(), or 0. */
int64_t use_watch_job_key(const struct use_watch *watch);
/* At any time. The entry's driver must stay until use_watch_stop(), or for good if it is hung. */
void use_watch_add(struct use_watch *watch, int channel_index, const struct inventory_entry *entry);
/* Without a thread there are no readings, and so no shares. */
void use_watch_start(struct use_watch *watch);
/* The job's processes may exist from now on. */
void use_watch_begin_job(struct use_watch *watch);

/* Asks for a reading of everything, and waits a moment for what was asked. */
void use_watch_request(struct use_watch *watch);
void use_watch_await(struct use_watch *watch);
/* Emits the new readings, and notes on them. Those that another rank records go to `unrecorded`. */
void use_watch_drain(struct use_watch *watch, struct sink sink, struct sink unrecorded);

/* What it has read can still be drained. Repeatable. */
void use_watch_stop(struct use_watch *watch);
void use_watch_free(struct use_watch *watch);
