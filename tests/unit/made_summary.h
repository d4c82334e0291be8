/* Summaries made by hand, for the tests of the renderings. */
#pragma once

#include "model/summary.h"

/* Ten seconds of `python train.py` on node1, with one H100 that used 3,000 ± 32 J. */
void make_summary(struct summary *summary);

struct host_summary *make_host(struct summary *summary, const char *name, double energy_j);
/* A channel of the newest host, in both totals, with no status readings. */
struct channel_summary *make_channel(struct summary *summary, const char *id, enum kind kind,
                                     double energy_j);
/* 100 windows over 8 s on the first channel, with 52,000 of `unit` unless that is NULL. */
struct window_summary *make_window(struct summary *summary, const char *name, const char *unit,
                                   double energy_j);
/* As make_window(), with no work, inside a name that may be yet to come. `parent` is borrowed. */
struct window_summary *make_child(struct summary *summary, const char *parent, const char *name,
                                  double energy_j);
/*
 * "step" holds "forward" and "backward", from the fit, and "forward" holds "attention", which is
 * unresolved. "load" is first used between them. 300 J lie outside any window.
 */
void make_phases(struct summary *summary);
/* "w0" holds "w1", and so on. All have the same energy, and the innermost is used first. */
void make_chain(struct summary *summary, int length);

/* Fails, showing the whole text, unless `part` is in it this many times. */
#define assert_count(text, part, count) check_count((text), (part), (count), __FILE__, __LINE__)
#define assert_once(text, part) assert_count(text, part, 1)
void check_count(const char *text, const char *part, int expected, const char *file, int line);
