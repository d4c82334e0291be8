/*
 * The peak power that a counter proves. It can be a whole update stale, so its rise over a time
 * proves only that energy over that time and one update more. A long time loses little to that and
 * a short one catches a brief peak, so several are followed.
 */
#pragma once

/* Each is twice as long as the one before. The last has 64 updates, and so loses under 2%. */
#define COUNTER_SPAN_COUNT 7

struct counter_span {
    double energy_j, length_s, peak_w;
};

/* Empty when zeroed. */
struct counter_peak {
    struct counter_span spans[COUNTER_SPAN_COUNT];
    double end_s;
};

/* Takes the counter's power between two of its readings. Returns that time's peak. */
double counter_peak_add(struct counter_peak *peak, double power_w, double begin_s, double end_s,
                        double stale_s);
