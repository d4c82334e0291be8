/* Sleeps in an NVTX range. */
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

int main(void)
{
    nvtxRangePushA("sleep");
    sleep(2);
    nvtxRangePop();
    return 0;
}
