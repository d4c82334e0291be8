/* Stands in for libFuzzer: runs the target once on each file that is named. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>

int main(int count, char **paths)
{
    require(count > 1);
    for (int i = 1; i < count; i++) {
        static uint8_t data[1 << 20];
        FILE *file = fopen(paths[i], "rb");
        if (!file) {
            perror(paths[i]);
            return EXIT_FAILURE;
        }
        size_t size = fread(data, 1, sizeof data, file);
        fclose(file);
        puts(paths[i]);
        fflush(stdout);
        LLVMFuzzerTestOneInput(data, size);
    }
    return EXIT_SUCCESS;
}
