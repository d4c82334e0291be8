/* Stops open monitors at exit(), so that their recordings and their windows are whole. */
#pragma once

#include "monitor/state.h"

void exit_hook_add(struct monitor *monitor);
void exit_hook_remove(struct monitor *monitor);
