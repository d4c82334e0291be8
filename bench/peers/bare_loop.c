/*
 * The least that sampling can cost. Prints the percentage of a core that it takes to wake ten times
 * a second, and then to make joules' driver calls as well and throw the readings away. With the
 * argument `use`, those include the calls that ask who uses each GPU.
 */
#include "base/clock.h"
#include "sensors/nvidia/driver.h"

#include <stdio.h>
#include <string.h>

#define TICKS 300
#define TICK_NS (100 * NS_PER_MS)
#define TICKS_PER_FULL_READ 10
#define MAX_GPUS 64
#define MAX_ROWS 256

static struct nvml nvml;
static nv_handle gpus[MAX_GPUS];
static bool reads_use;

static void read_use(nv_handle gpu)
{
    static struct nv_process holders[MAX_ROWS];
    static struct nv_process_use rows[MAX_ROWS];
    int64_t since_ns = clock_read_ns(CLOCK_REALTIME) - TICKS_PER_FULL_READ * TICK_NS;
    nvml.holders(gpu, &(unsigned){MAX_ROWS}, holders);
    nvml.process_use(gpu, rows, &(unsigned){MAX_ROWS}, (unsigned long long)(since_ns / NS_PER_US));
}

static void read_gpu(nv_handle gpu, bool in_full)
{
    unsigned narrow;
    unsigned long long wide;
    nvml.power_mw(gpu, &narrow);
    if (!in_full)
        return;
    nvml.energy_mj(gpu, &wide);
    nvml.clock_mhz(gpu, NV_CLOCK_SM, &narrow);
    nvml.clock_mhz(gpu, NV_CLOCK_MEM, &narrow);
    nvml.old_temperature(gpu, NV_TEMPERATURE_GPU, &narrow);
    nvml.utilisation(gpu, &(struct nv_utilisation){0});
    nvml.memory(gpu, &(struct nv_memory){0});
    nvml.enforced_limit_mw(gpu, &narrow);
    nvml.reasons(gpu, &wide);
    if (reads_use)
        read_use(gpu);
}

static double percent_of_a_core(unsigned gpu_count)
{
    int64_t began_ns = monotonic_ns();
    int64_t used_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    for (int tick = 1; tick <= TICKS; tick++) {
        sleep_until_ns(began_ns + tick * TICK_NS);
        for (unsigned i = 0; i < gpu_count; i++)
            read_gpu(gpus[i], tick % TICKS_PER_FULL_READ == 0);
    }
    used_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - used_ns;
    return 100 * (double)used_ns / (TICKS * TICK_NS);
}

int main(int argc, char **argv)
{
    reads_use = argc > 1 && strcmp(argv[1], "use") == 0;
    unsigned gpu_count;
    if (nvml_open(&nvml) != NV_SUCCESS || nvml.count(&gpu_count) != NV_SUCCESS ||
        gpu_count > MAX_GPUS)
        return 1;
    for (unsigned i = 0; i < gpu_count; i++)
        nvml.handle(i, &gpus[i]);
    printf("%f ", percent_of_a_core(0));
    printf("%f\n", percent_of_a_core(gpu_count));
    nvml_close(&nvml);
    return 0;
}
