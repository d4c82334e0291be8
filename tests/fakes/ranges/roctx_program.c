/* A program with ROCTX ranges, which can also be built as a plugin. */
#include "roctx.h"

#include <stdio.h>

int main(void)
{
    uint64_t request = roctxRangeStartA("request");
    int outer = roctxRangePushA("outer");
    int inner = roctxRangePushA("inner");
    roctxRangeStop(request);
    int popped = roctxRangePop();
    roctxRangePop();
    printf("levels %d %d %d\n", outer, inner, popped);
    return 0;
}
