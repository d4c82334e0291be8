/*
 * How busy each process has kept a GPU. The driver samples the GPU's utilisation, and books each
 * sample whole to the process that was running at its end (ctrl2080perf.h in NVIDIA's open kernel
 * modules). NVML gives each process's mean over the samples after a given time.
 */
#include "sensors/nvidia/nvidia.h"

#include "base/clock.h"
#include "sensors/use.h"

#include <math.h>

#define SAMPLE_S (1.0 / 6) /* by the stamps that users of go-nvml and nvtop have published */
#define KEPT_S 10.0        /* ctrl2080perf.h */
#define MAX_ROWS 256       /* the driver keeps 72 or 100 samples */

#define MIG_OBSTACLE "under MIG, the driver does not say how busy each process is"
#define MPS_OBSTACLE "MPS books the use of all its clients to its server"

struct rows {
    struct nv_process_use items[MAX_ROWS];
    unsigned count;
};

/* Of its busiest engine. */
static double row_percent(const struct nv_process_use *row)
{
    return fmax(row->sm_percent, fmax(row->encoder_percent, row->decoder_percent));
}

/*
 * Asks by the clock. The newest stamp seen would not do: it stands still while the GPU is idle, and
 * the mean would reach back to it.
 */
static nv_status read_rows(const struct nvidia_meter *meter, int64_t span_ns, struct rows *rows)
{
    unsigned long long since_us =
        (unsigned long long)((clock_read_ns(CLOCK_REALTIME) - span_ns) / NS_PER_US);
    unsigned count = MAX_ROWS;
    nv_status status =
        NV_CALL(meter->nvml, process_use, meter->handle, rows->items, &count, since_us);
    for (unsigned i = 0; status == NV_SUCCESS && i < count && i < MAX_ROWS; i++) {
        struct nv_process_use row = rows->items[i];
        /* Some drivers leave garbage among the rows, as nvtop's users report. */
        if (is_pid(row.pid) && row.timestamp_us > since_us && row_percent(&row) <= 100 &&
            row.memory_percent <= 100)
            rows->items[rows->count++] = row;
    }
    return status == NV_ERROR_NOT_FOUND ? NV_SUCCESS : status;
}

/* How much of the span a row stands for. A process with two rows shows that they are samples. */
static double row_weight(struct nvidia_use *state, const struct rows *rows, double span_s)
{
    double closest_s = state->row_s > 0 ? state->row_s : INFINITY;
    bool are_samples = state->row_s > 0;
    unsigned stamp_count = 0;
    for (unsigned i = 0; i < rows->count; i++) {
        bool is_new_stamp = true;
        for (unsigned j = 0; j < i; j++) {
            const struct nv_process_use *row = &rows->items[i];
            const struct nv_process_use *other = &rows->items[j];
            double apart_s = fabs((double)row->timestamp_us - (double)other->timestamp_us) / 1e6;
            is_new_stamp &= apart_s > 0;
            are_samples |= apart_s > 0 && row->pid == other->pid;
            closest_s = apart_s > 0 ? fmin(closest_s, apart_s) : closest_s;
        }
        stamp_count += is_new_stamp;
    }
    if (!are_samples)
        return 1;
    state->row_s = closest_s;
    return 1 / fmax(fmin(span_s, KEPT_S) / closest_s, stamp_count);
}

static bool add_rows(const struct rows *rows, double weight, struct device_use *use)
{
    for (unsigned i = 0; i < rows->count; i++) {
        double percent = weight * row_percent(&rows->items[i]);
        if (percent == 0)
            continue;
        struct process_use *process = use_row(use, (int32_t)rows->items[i].pid);
        if (!process)
            return false;
        process->busy_percent = fmin(process->busy_percent + percent, 100);
    }
    return true;
}

/* A server holds the GPU for its clients, so it is no holder itself. True if one was busy. */
static bool drop_mps_servers(struct nvidia_gpu *gpu, struct device_use *use)
{
    bool was_busy = false;
    size_t kept = 0;
    for (size_t i = 0; i < use->processes.count; i++) {
        struct process_use process = use->processes.items[i];
        if (process.holds && nvidia_is_mps_server(gpu, process.pid))
            was_busy |= process.busy_percent > 0;
        else
            use->processes.items[kept++] = process;
    }
    use->processes.count = kept;
    return was_busy;
}

static double error_percent(const struct device_use *use, double span_s)
{
    double sample_count = fmin(span_s, KEPT_S) / SAMPLE_S;
    if (sample_count < 1)
        return 100;
    double total = 0;
    double most = 0;
    for (size_t i = 0; i < use->processes.count; i++) {
        total += use->processes.items[i].busy_percent;
        most = fmax(most, use->processes.items[i].busy_percent);
    }
    double rounding = 1;
    double edge = most / sample_count; /* a sample more or less */
    /* The standard error of drawing one process for each sample, for the one nearest to half. */
    double nearest = fmax(most, total / 2);
    double drawing = sqrt(nearest * (total - nearest) / sample_count);
    double forgotten = 100 * fmax(1 - KEPT_S / span_s, 0);
    return fmin(rounding + hypot(edge, drawing) + forgotten, 100);
}

bool nvidia_read_use(void *device, struct device_use *use)
{
    const struct nvidia_meter *meter = device;
    if (!meter->handle || meter->scope != NV_POWER_SCOPE_GPU || nvidia_obstacle(meter))
        return false;
    struct nvidia_gpu *gpu = device; /* of which that meter is the first member */
    bool has_mps_clients = false;
    if (!nvidia_add_holders(gpu, use, &has_mps_clients) && !gpu->split)
        return false;

    int64_t now_ns = monotonic_ns();
    int64_t span_ns = gpu->use.read_ns ? now_ns - gpu->use.read_ns : NS_PER_S;
    struct rows rows = {0};
    nv_status status = gpu->split ? NV_ERROR_NOT_SUPPORTED : read_rows(meter, span_ns, &rows);
    if (status != NV_SUCCESS && !nv_is_unsupported(status) && !nv_is_refusal(status))
        return false;
    if (!has_mps_clients && !add_rows(&rows, row_weight(&gpu->use, &rows, ns_to_s(span_ns)), use))
        return false;
    gpu->use.read_ns = now_ns;

    bool server_was_busy = drop_mps_servers(gpu, use);
    if (gpu->split)
        use_set_unknown(use, MIG_OBSTACLE);
    else if (has_mps_clients || server_was_busy)
        use_set_unknown(use, MPS_OBSTACLE);
    else if (status != NV_SUCCESS)
        use_set_unknown(use, NULL);
    else
        use->error_percent = error_percent(use, ns_to_s(span_ns));
    return true;
}
