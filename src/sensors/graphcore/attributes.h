/* The "key: value" lines in which Graphcore's commands describe each IPU. */
#pragma once

#include "base/array.h"

/* NaN where the command says N/A, or nothing. */
struct ipu {
    int id;
    char board_serial[40], board_type[24];
    int board_index; /* among the IPUs of its board */
    bool on_fabric;  /* in an IPU-Machine, across the network */
    int holder_pid;  /* of the process that is attached to it; not above 0 if none is named */
    double power_w, board_power_w;
    double clock_mhz, temperature_c, utilisation_percent;
};

struct ipus {
    LIST(struct ipu) list;
};

/* Replaces the list's items with the single IPUs in the text. Groups of IPUs are left out. */
void graphcore_parse(const char *text, struct ipus *ipus);
