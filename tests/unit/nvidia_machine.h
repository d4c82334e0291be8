/* The NVIDIA source, opened on the fake driver. For use in a TREE_TEST. */
#pragma once

#include "unit/sysfs_tree.h"

/* Closes the last machine and opens this one. fakes/nvml/config.c gives the form of `config`. */
struct discovery *open_nvidia_machine(const char *config);
/* The same, with a build of the library that lacks symbols: "old", "future" or "broken". */
struct discovery *open_nvidia_build(const char *build, const char *config);

/* How often the machine's function has been called, in any process. */
int64_t count_nvml_calls(const char *function);
