#include "grid.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    struct grid_options options = {.only = ""};
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--quick") == 0)
            options.quick = true;
        else
            options.only = argv[i];
    }
    int missed = score_windows(options);
    missed += score_phases(options);
    printf("Cells that miss their target, besides the known limits: %d\n", missed);
    return missed > 0;
}
