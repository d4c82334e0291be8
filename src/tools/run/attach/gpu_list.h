/* The value of a variable such as CUDA_VISIBLE_DEVICES, to be renumbered or joined to another. */
#pragma once

#include "sensors/visible.h"

#define MAX_LISTED_GPUS 128

/* Zeroed, it is a variable that is not set, and so stands for every GPU. */
struct gpu_list {
    bool is_set;
    size_t count;
    struct visible_entry entries[MAX_LISTED_GPUS]; /* indices and UUIDs, each once */
};

/* `value` may be NULL. As for CUDA, an entry that is neither an index nor a UUID ends the list. */
void gpu_list_parse(const char *value, struct gpu_list *list);
/* Sets or unsets the variable. False when memory runs out. */
bool gpu_list_export(const struct gpu_list *list, const char *variable);

void gpu_list_add(struct gpu_list *list, const char *entry);
void gpu_list_add_index(struct gpu_list *list, int index);
void gpu_list_join(struct gpu_list *list, const struct gpu_list *more);
void gpu_list_sort(struct gpu_list *list);

/* The entry's position, or NO_DEVICE. */
int gpu_list_find(const struct gpu_list *list, const char *entry);
bool gpu_list_contains(const struct gpu_list *list, const struct gpu_list *part);
size_t gpu_list_index_count(const struct gpu_list *list);

/* Replaces each index with that entry of `outer`. One past its end ends the list. */
void gpu_list_look_up(struct gpu_list *list, const struct gpu_list *outer);
