/* A sysfs tree of a test's own, and a source opened on it. */
#pragma once

#include "sensors/source.h"

#include <stdint.h>

/* A cmocka test with an empty tree that JOULES_SYSFS_ROOT names. */
#define TREE_TEST(test) cmocka_unit_test_setup_teardown(test, tree_setup, tree_teardown)
int tree_setup(void **state);
int tree_teardown(void **state);

/* The whole path of a file in the tree. It lasts until the next call. */
const char *tree_path(const char *folder, const char *file);
void tree_write_bytes(const char *folder, const char *file, const void *bytes, size_t length);
void tree_write(const char *folder, const char *file, const char *format, ...) PRINTF_LIKE(3);
void tree_remove(const char *folder, const char *file);

/* Each of these returns the folder that it made, which lasts until its next call. */
const char *tree_add_rapl_zone(const char *zone, const char *name, int64_t energy_uj);
const char *tree_add_acpi_meter(int number, const char *label, int power_w);
const char *tree_add_amd_gpu(int card, const char *address, unsigned device_id);
void tree_add_cray_meter(const char *prefix, int energy_j, int power_w);
/* Puts the stand-ins on the PATH. The files of gc-inventory's are in the tree's folder "ipu". */
void tree_add_gc_inventory(const char *output);

/* Sets one descriptor of a process, in the folder `proc` beside the root. */
void tree_add_descriptor(int pid, int fd, const char *target, const char *fdinfo);
void tree_end_process(int pid);
void tree_add_kfd_node(int node, int bus, int gpu_id, int unit_count);
#define NO_OCCUPANCY (-1)
void tree_add_kfd_process(int pid, int gpu_id, int vram_bytes, int occupied_units);

/* A gpu_metrics table with nothing filled in. */
struct amd_table_bytes {
    uint8_t bytes[512];
};
struct amd_table_bytes amd_table_new(int format, int content);
void amd_table_set(struct amd_table_bytes *table, size_t offset, size_t width, uint64_t value);

/* What tree_open() asks of a source. Each test starts with it zeroed. */
extern struct request tree_request;
/* Opens a source, closing the one before. The teardown closes the last. */
struct discovery *tree_open(const struct source *source);
/* These act on that source, and fail the test if it has no such channel. */
struct sensor *tree_sensor(const char *id);
double tree_read(const char *id, enum quantity quantity);
/* Checks that a read gives NaN, and a cause with these words in it. */
void tree_expect_gap(const char *id, enum quantity quantity, const char *words);

/* Who uses the channel's device, or NULL if the source cannot tell. It lasts until the next call.
 */
const struct device_use *tree_use(const char *id);
/* Checks one process of that answer. NaN expects NaN. */
#define HOLDS true
void tree_expect_process(int pid, bool holds, double busy_percent, double tolerance_percent);
