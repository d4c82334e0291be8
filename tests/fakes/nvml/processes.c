/* Which processes hold each GPU, and what the driver's samples say of their use. */
#include "events.h"
#include "machine.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <string.h>

#define SAMPLES_PER_S 6
#define KEPT_S 10
#define MIN_ROWS 100 /* the room that the driver asks for, however few rows it has */
#define MAX_ROWS 256
#define GOLDEN_RATIO 0.6180339887

struct rows {
    struct nv_process_use items[MAX_ROWS];
    double percents[MAX_ROWS];
    unsigned count;
};

static void notice_deaths(const struct gpu *gpu)
{
    load_catch_up();
    for (size_t i = 0; i < gpu->stint_count; i++) {
        const struct stint *stint = &gpu->stints[i];
        if (stint->kind == 'C' && isinf(stint->until_s) && kill((pid_t)stint->pid, 0) != 0 &&
            errno == ESRCH)
            append_process_event('X', gpu->index, 0, stint->pid);
    }
    load_catch_up();
}

/* Under MIG, a process's pid picks its slice. */
static unsigned find_holders(const struct nv_device *device, unsigned *pids)
{
    const struct gpu *gpu = device->gpu;
    unsigned count = 0;
    lock_machine();
    notice_deaths(gpu);
    for (size_t i = 0; i < gpu->stint_count && count + 1 < MAX_ROWS; i++) {
        const struct stint *stint = &gpu->stints[i];
        bool is_here = !device->slice || stint->pid % (unsigned)gpu->slices == device->slice - 1;
        if (stint->kind != 'G' && isinf(stint->until_s) && is_here)
            pids[count++] = stint->pid;
    }
    unlock_machine();
    return count;
}

static nv_status list(nv_handle device, bool of_mps, unsigned *count, struct nv_process *processes)
{
    const struct gpu *gpu = device->gpu;
    if (gpu->slices > 0 && !device->slice)
        return NV_ERROR_NO_PERMISSION;
    unsigned pids[MAX_ROWS] = {(unsigned)gpu->mps_server_pid};
    unsigned room = *count;
    /* A server's clients are in the list for MPS, and the server in the other. */
    bool has_server = gpu->mps_server_pid > 0;
    *count = of_mps == has_server ? find_holders(device, pids) : has_server;
    if (*count > room)
        return NV_ERROR_INSUFFICIENT_SIZE;
    size_t row_bytes = sizeof *processes + (gpu->wide_rows ? 8 : 0);
    for (unsigned i = 0; i < *count; i++) {
        struct nv_process *row = memset((char *)processes + i * row_bytes, 0, row_bytes);
        *row = (struct nv_process){pids[i] + (unsigned)gpu->list_pid_offset, 1 << 30, ~0U, ~0U};
    }
    return NV_SUCCESS;
}

#define DEFINE_LIST(symbol, of_mps)                                                                \
    nv_status symbol(nv_handle device, unsigned *count, struct nv_process *processes)              \
    {                                                                                              \
        BEGIN_DEVICE_CALL(device);                                                                 \
        return list(device, of_mps, count, processes);                                             \
    }

DEFINE_LIST(nvmlDeviceGetComputeRunningProcesses_v2, false)
DEFINE_LIST(nvmlDeviceGetComputeRunningProcesses_v3, false)
DEFINE_LIST(nvmlDeviceGetMPSComputeRunningProcesses_v2, true)
DEFINE_LIST(nvmlDeviceGetMPSComputeRunningProcesses_v3, true)

nv_status nvmlSystemGetProcessName(unsigned pid, char *name, unsigned size)
{
    nv_status status = begin_call(__func__, NULL);
    if (status != NV_SUCCESS)
        return status;
    for (unsigned i = 0; i < machine.gpu_count; i++)
        if (machine.gpus[i].mps_server_pid == pid)
            return copy_out(name, size, "/usr/bin/nvidia-cuda-mps-server");
    return copy_out(name, size, "python");
}

static void book(const struct gpu *gpu, const struct stint *stint, double percent,
                 unsigned long long timestamp_us, struct rows *rows)
{
    bool is_client = gpu->mps_server_pid > 0 && stint->kind != 'G';
    unsigned pid = (unsigned)((is_client ? gpu->mps_server_pid : stint->pid) + gpu->use_pid_offset);
    unsigned row = gpu->row_per_sample ? rows->count : 0;
    while (row < rows->count && rows->items[row].pid != pid)
        row++;
    if (row == MAX_ROWS)
        abort();
    rows->count += row == rows->count;
    rows->items[row] = (struct nv_process_use){.pid = pid, .timestamp_us = timestamp_us};
    rows->percents[row] += percent;
}

static void take_sample(const struct gpu *gpu, long number, unsigned long long timestamp_us,
                        struct rows *rows)
{
    double time_s = (double)number / SAMPLES_PER_S;
    double asked_percent = load_busy_percent(gpu, time_s);
    double busy_percent = fmin(asked_percent, 100);
    double turns = (double)number * GOLDEN_RATIO;
    double pick = (turns - floor(turns)) * asked_percent;
    for (size_t i = 0; i < gpu->stint_count; i++) {
        const struct stint *stint = &gpu->stints[i];
        if (time_s < stint->from_s || time_s >= stint->until_s || stint->busy_percent == 0)
            continue;
        if (!gpu->one_per_sample)
            book(gpu, stint, busy_percent * stint->busy_percent / asked_percent, timestamp_us,
                 rows);
        else if (pick >= 0 && pick < stint->busy_percent)
            book(gpu, stint, busy_percent, timestamp_us, rows);
        pick -= stint->busy_percent;
    }
}

static void read_samples(const struct gpu *gpu, unsigned long long since_us, struct rows *rows)
{
    lock_machine();
    load_catch_up();
    double time_s = now_s();
    int64_t origin_ns = clock_read_ns(CLOCK_REALTIME) - s_to_ns(time_s);
    long last = (long)floor(time_s * SAMPLES_PER_S);
    unsigned sample_count = 0;
    for (long number = last + 1 - (long)KEPT_S * SAMPLES_PER_S; number <= last; number++) {
        unsigned long long timestamp_us =
            (unsigned long long)((origin_ns + number * NS_PER_S / SAMPLES_PER_S) / NS_PER_US);
        if (timestamp_us <= since_us)
            continue;
        take_sample(gpu, number, timestamp_us, rows);
        sample_count++;
    }
    unlock_machine();
    for (unsigned i = 0; i < rows->count; i++)
        rows->items[i].sm_percent =
            (unsigned)lround(rows->percents[i] / (gpu->row_per_sample ? 1 : sample_count));
}

/* Each is impossible in one way. */
static void add_garbage(unsigned long long since_us, struct rows *rows)
{
    const struct nv_process_use garbage[] = {
        {0, since_us + 1, 50, 0, 0, 0},    {1U << 30, since_us + 1, 50, 0, 0, 0},
        {77, since_us, 50, 0, 0, 0},       {77, since_us + 1, 32767, 0, 0, 0},
        {77, since_us + 1, 50, 101, 0, 0},
    };
    memcpy(&rows->items[rows->count], garbage, sizeof garbage);
    rows->count += sizeof garbage / sizeof *garbage;
}

nv_status nvmlDeviceGetProcessUtilization(nv_handle device, struct nv_process_use *samples,
                                          unsigned *count, unsigned long long since_us)
{
    BEGIN_DEVICE_CALL(device);
    if (device->gpu->slices > 0)
        return NV_ERROR_NOT_SUPPORTED;
    struct rows rows = {0};
    read_samples(device->gpu, since_us, &rows);
    if (device->gpu->garbage_rows)
        add_garbage(since_us, &rows);
    unsigned room = samples ? *count : 0;
    *count = rows.count > MIN_ROWS ? rows.count : MIN_ROWS;
    if (*count > room)
        return NV_ERROR_INSUFFICIENT_SIZE;
    *count = rows.count;
    memcpy(samples, rows.items, rows.count * sizeof *samples);
    return rows.count > 0 ? NV_SUCCESS : NV_ERROR_NOT_FOUND;
}
