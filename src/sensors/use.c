#include "sensors/use.h"

#include <math.h>

struct process_use *use_row(struct device_use *use, int32_t pid)
{
    for (size_t i = 0; i < use->processes.count; i++)
        if (use->processes.items[i].pid == pid)
            return &use->processes.items[i];
    struct process_use *row = LIST_ADD(&use->processes);
    if (row)
        row->pid = pid;
    return row;
}

bool use_add_holder(struct device_use *use, int32_t pid)
{
    struct process_use *row = use_row(use, pid);
    if (row)
        row->holds = true;
    return row != NULL;
}

void use_set_unknown(struct device_use *use, const char *obstacle)
{
    use->busy_unknown = true;
    use->obstacle = obstacle;
    for (size_t i = 0; i < use->processes.count; i++)
        use->processes.items[i].busy_percent = NAN;
}
