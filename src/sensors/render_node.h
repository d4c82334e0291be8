/* ROCr and Level Zero skip a GPU whose /dev/dri/renderDN they cannot open, as in a container. */
#pragma once

#include <stdbool.h>

/*
 * Whether this process's framework would skip the GPU with that minor number, which is 0 if it is
 * unknown. A process that has no /dev/dri, or lacks the group that owns it, can only be watching
 * others, and so skips none.
 */
bool render_node_is_withheld(long minor);
